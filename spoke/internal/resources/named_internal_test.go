package resources

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

func TestIncludedObjects(t *testing.T) {
	header := func(group, kind, namespace, name string, needs ...Ref) archive.Header {
		return archive.Header{Item: Item{Ref: Ref{Group: group, Kind: kind, Namespace: namespace, Name: name}, Resource: strings.ToLower(kind) + "s"}, Needs: needs}
	}
	class, crd := rewrite.RefTo(rewrite.StorageClass, "fast"), rewrite.RefTo(rewrite.CRD, "services.serving.knative.dev")
	held := []archive.Header{
		header("apps", "Deployment", "shop", "web"), header("", "Service", "shop", "web"), header("serving.knative.dev", "Service", "shop", "web", crd),
		header("", "PersistentVolumeClaim", "shop", "data", class), header("", "PersistentVolumeClaim", "wiki", "data", class),
		header("", "Namespace", "", "shop"), header("", "Namespace", "", "wiki"), {Item: Item{Ref: class, Resource: "storageclasses"}}, {Item: Item{Ref: crd}},
	}
	kinds := glossary{
		{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, resource: "deployments", aliases: []string{"deploy"}, versions: []string{"v1"}},
		{GroupKind: rewrite.Claim, resource: "persistentvolumeclaims", aliases: []string{"pvc"}},
	}
	const web = "[Deployment.apps shop/web Namespace shop]"
	inShop := v1alpha1.RestoreOptions{Filter: v1alpha1.Filter{IncludedNamespaces: []string{"shop"}}}
	for _, test := range []struct {
		entry   string
		options v1alpha1.RestoreOptions
		want    string
	}{
		{entry: "deployment/web", want: web}, {entry: "Deployment.apps/web", want: web}, {entry: "DEPLOY/Web\n", want: web}, {entry: "deployments.v1.apps/web", want: web},
		{entry: "service/web", want: "[Service shop/web Namespace shop]"},
		{entry: "service.serving.knative.dev/web", want: "[Service.serving.knative.dev shop/web Namespace shop " + crd.String() + "]"},
		{entry: "pvc/data", want: "[PersistentVolumeClaim shop/data PersistentVolumeClaim wiki/data Namespace shop Namespace wiki]"},
		{entry: "pvc/data", options: inShop, want: "[PersistentVolumeClaim shop/data Namespace shop]"},
		{entry: "storageclass/fast", options: inShop, want: "[" + class.String() + "]"},
		{entry: "pvc/data", options: v1alpha1.RestoreOptions{ReplaceData: true}, want: "is in namespaces shop, wiki"},
		{entry: "deploy/wbe", want: `"deploy/wbe" matches no object in the backup, and the nearest is deployment.apps/web in namespace shop`},
		{entry: "deploymnet/web", want: "the nearest is deployment.apps/web"},
		{entry: "deploy/web", options: v1alpha1.RestoreOptions{Filter: v1alpha1.Filter{ExcludedKinds: []string{"deployment"}}}, want: "the other filters leave out"},
	} {
		named, err := parseNamed([]string{test.entry}, kinds)
		if err != nil {
			t.Fatal(err)
		}
		for _, h := range held {
			named.see(h.Item)
		}
		everywhere := everyNamespace(test.options.Filter)
		selector, err := newSelector(test.options.Filter, func(name string) bool { return everywhere || name == "shop" }, everywhere, nil)
		if err != nil {
			t.Fatal(err)
		}
		selector.limitTo(named.refs())
		var picked []Ref
		for _, h := range held {
			if taken, _ := selector.pick(h); taken {
				picked = append(picked, h.Ref)
			}
		}
		got := fmt.Sprint(picked)
		if faults := named.faults(sets.New(picked...), test.options); len(faults) > 0 {
			got = faults[0]
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%q: got %s, want %s", test.entry, got, test.want)
		}
	}
}
