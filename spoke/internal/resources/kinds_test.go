package resources

import (
	"fmt"
	"strings"
	"testing"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

func servedKinds() (kinds []kube.Kind) {
	for name, namespaced := range map[string]bool{
		"Secret": true, "ConfigMap": true, "Service": true, "PersistentVolumeClaim": true, "Event": true, "Deployment.apps": true,
		"PersistentVolume": false, "ClusterRole.rbac.authorization.k8s.io": false, "ClusterIssuer.example.com": false,
	} {
		kind := schema.ParseGroupKind(name)
		kinds = append(kinds, kube.Kind{GroupVersionKind: kind.WithVersion("v1"), Resource: strings.ToLower(kind.Kind) + "s", Namespaced: namespaced, Copyable: true})
	}
	return kinds
}

func optionsOf(t *testing.T, text string) (options v1alpha1.RestoreOptions) {
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &options); err != nil {
		t.Fatal(err)
	}
	return options
}

func TestTheKindsOfABackup(t *testing.T) {
	for filter, want := range map[string]string{
		`includedKinds: [SECRETS, deployments.apps, ClusterRole]`:                 "fine",
		`includedKinds: [PersistentVolume, PersistentVolumeClaim]`:                "fine",
		`includedKinds: [Secret, PersistentVolume]`:                               "partial",
		`includedKinds: [Secret, Deploymnt]`:                                      "partial",
		`includedKinds: [Secret, Event]`:                                          "partial",
		`includedKinds: [Secret, ClusterIssuer]`:                                  "partial",
		`excludedKinds: [Event, widgets.other.io, "*.other.io", gadgets.down.io]`: "fine",
		`excludedKinds: [pvc]`:                                                    "partial",
		`excludedKinds: [Secrte]`:                                                 "refused",
		`excludedKinds: [secrets.v1]`:                                             "refused",
		`excludedKinds: ["*.exmaple.com"]`:                                        "refused",
	} {
		got := "fine"
		faults, err := checkKinds(optionsOf(t, filter).Filter, servedKinds(), []string{"down.io"}, false)
		if err != nil {
			got = "refused"
		} else if len(faults) > 0 {
			got = "partial"
		}
		if got != want {
			t.Errorf("%s: got %q, %v; want %s", filter, faults, err, want)
		}
	}
}

func TestKindsAreTypedAsForKubectl(t *testing.T) {
	known := glossary{
		{schema.ParseGroupKind("Service.serving.example.com"), "services", []string{"ksvc", "svc"}, []string{"v1"}, []string{"deploy", "service"}},
		{schema.ParseGroupKind("Service"), "services", []string{"svc"}, []string{"v1"}, []string{"all"}},
		{schema.ParseGroupKind("Deployment.apps"), "deployments", []string{"deploy"}, []string{"v1"}, []string{"all"}},
	}
	for typed, want := range map[string]string{
		"SVC": "services.", "services.v1.": "services.", "ksvc": "services.serving.example.com", "svc.serving": "services.serving.example.com",
		"deploy": "deployments.apps", "deploy.apps": "deployments.apps", "Deployment.v1.apps": "deployments.apps",
		"services": "", "deployments.v9.apps": "", "deploy.batch": "", "*.apps": "",
	} {
		if got := known.fullName(typed); got != want {
			t.Errorf("%s is %q, want %q", typed, got, want)
		}
	}
	resolved := known.resolve(v1alpha1.Filter{IncludedKinds: []string{"All"}, ExcludedKinds: []string{"deploy", "service"}})
	if got, want := fmt.Sprint(resolved.IncludedKinds, resolved.ExcludedKinds), "[services. deployments.apps] [deployments.apps service]"; got != want {
		t.Errorf("the categories resolve to %s, want %s", got, want)
	}
	if other := known[0]; matchesKind([]string{"services."}, other.GroupKind, other.resource) {
		t.Error("the core group's name matches another group's kind")
	}
}

func TestTheNamesOfARestore(t *testing.T) {
	backup := Backup{Namespaces: []string{"shop", "idle"}, Filter: v1alpha1.Filter{ExcludedNamespaces: []string{"scratch"}, ExcludedKinds: []string{"Secret"}}}
	claim := archive.Header{Needs: []Ref{rewrite.RefTo(rewrite.StorageClass, "slow")}, Item: Item{
		Ref: Ref{Kind: "PersistentVolumeClaim", Namespace: "shop", Name: "data"}, Resource: "persistentvolumeclaims", Labels: map[string]string{"tier": "db"},
	}}
	storage := pvc.Storage{Classes: []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: "fast"}}}}
	for text, field := range map[string]string{
		`includedNamespaces: [shop, "shop-*"], excludedNamespaces: [idle, scratch]`:        "",
		`includedKinds: [persistentvolumeclaims, Service], excludedKinds: [Secret]`:        "",
		`namespaceMapping: {shop: copy, idle: other}, storageClassMapping: {slow: fast}`:   "",
		`labelSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}`:  "",
		`labelSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [dbb]}]}`: "labelSelector",
		`labelSelector: {matchExpressions: [{key: teir, operator: DoesNotExist}]}`:         "labelSelector",
		`includedNamespaces: [shop, bank]`:                                                 "includedNamespaces",
		`includedNamespaces: [shop, idle]`:                                                 "includedNamespaces",
		`excludedNamespaces: [shpo]`:                                                       "excludedNamespaces",
		`namespaceMapping: {shpo: copy}`:                                                   "namespaceMapping",
		`includedKinds: [PersistentVolume, PersistentVolumeClaim]`:                         "",
		`includedKinds: [Service, PersistentVolume]`:                                       "includedKinds",
		`includedKinds: [Service, pvc]`:                                                    "includedKinds",
		`includedKinds: [Service, Secret]`:                                                 "includedKinds",
		`excludedKinds: [ConfgMap]`:                                                        "excludedKinds",
		`storageClassMapping: {slwo: fast}`:                                                "storageClassMapping",
		`storageClassMapping: {slow: fsat}`:                                                "storageClassMapping",
	} {
		q := newRequest(optionsOf(t, text), backup)
		q.see(claim, true)
		if err := q.check(servedKinds(), storage); (err == nil) != (field == "") || (err != nil && !strings.Contains(err.Error(), field+": ")) {
			t.Errorf("%s: got %v, want a fault in %q", text, err, field)
		}
	}
}

func TestTheNamesOfADumpsRestore(t *testing.T) {
	for text, fine := range map[string]bool{
		`includedNamespaces: ["s*"], namespaceMapping: {shop: copy}`: true,
		`namespaceMapping: {shpo: copy}`:                             false,
		`includedNamespaces: [bank]`:                                 false,
		`excludedNamespaces: [shop]`:                                 false,
		`excludedNamespaces: [shpo]`:                                 false,
		`includedKinds: [ConfigMap]`:                                 false,
	} {
		if err := CheckDump(optionsOf(t, text), "shop"); (err == nil) != fine {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
