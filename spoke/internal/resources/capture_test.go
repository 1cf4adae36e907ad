package resources_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

func TestCaptureAndRestoreFilterAlike(t *testing.T) {
	s := newSite(t, east)
	s.deployShop("sieve")
	whole := s.capture(of("sieve"))
	s.Expect(whole.Claims).To(ConsistOf(HaveField("Name", "data-db-0")))
	s.Expect(s.contents(whole)).To(And(
		ContainElements("Widget big", "Namespace sieve", "CustomResourceDefinition widgets.sieve.example.com",
			"ClusterRoleBinding sieve", "ClusterRole sieve", "StorageClass sieve", "PriorityClass sieve"),
		Not(ContainElement(MatchRegexp("^Event |kube-root-ca|cluster-admin")))))

	for name, c := range map[string]struct {
		filter v1alpha1.Filter
		want   []string
	}{
		"kind":   {v1alpha1.Filter{IncludedKinds: []string{"SECRET", "configmaps"}}, []string{"Secret login", "ConfigMap settings"}},
		"group":  {v1alpha1.Filter{IncludedKinds: []string{"*.example.com"}}, []string{"Widget big", "CustomResourceDefinition widgets.sieve.example.com"}},
		"labels": {v1alpha1.Filter{LabelSelector: metav1.SetAsLabelSelector(map[string]string{"tier": "web"})}, []string{"Secret login", "Deployment web", "PriorityClass sieve"}},
		"accounts": {v1alpha1.Filter{IncludedKinds: []string{"serviceaccounts"}},
			[]string{"ServiceAccount default", "ClusterRoleBinding sieve", "ClusterRole sieve"}},
		"excludes win": {v1alpha1.Filter{IncludedKinds: []string{"deployments.apps", "Secret"}, ExcludedKinds: []string{"secrets", "Priority*"}},
			[]string{"Deployment web"}},
		"no cluster resources": {v1alpha1.Filter{IncludedKinds: []string{"Widget"}, IncludeClusterResources: new(false)}, []string{"Widget big"}},
	} {
		want := ConsistOf(append(c.want, "Namespace sieve"))
		s.Expect(s.contents(s.capture(resources.Selection{Namespaces: []string{"sieve"}, Filter: c.filter}))).To(want, name)

		var restored []string
		for _, item := range s.restore(whole, resources.Options{RestoreOptions: v1alpha1.RestoreOptions{Filter: c.filter, DryRun: true}}).Items {
			restored = append(restored, strings.Split(item.Kind, ".")[0]+" "+item.Name)
		}
		s.Expect(restored).To(want, name)
	}

	skipping := of("sieve")
	skipping.Skip = func(item resources.Item) bool { return item.Kind == "Secret" }
	s.Expect(s.contents(s.capture(skipping))).To(HaveLen(int(whole.Objects - 1)))
	s.Expect(s.engine.List(t.Context(), skipping)).To(And(
		ContainElement(And(HaveField("Name", "db-0"), HaveField("Owners", ConsistOf(HaveField("UID", s.get("apps/v1", "StatefulSet", "sieve", "db").GetUID()))))),
		HaveEach(And(HaveField("Namespace", "sieve"), HaveField("Kind", Not(Equal("Secret")))))))

	_, err := s.engine.Capture(t.Context(), io.Discard, resources.Selection{Filter: v1alpha1.Filter{IncludedKinds: []string{"[a"}}})
	s.Expect(err).To(MatchError(ContainSubstring(`"[a" is malformed`)))
}

func TestDigestChangesOnlyWithContent(t *testing.T) {
	s := newSite(t, east)
	s.deployShop("digest")
	// More than one page.
	for i := range 100 {
		s.configMap("digest", fmt.Sprint("page-", i))
	}
	first := s.capture(of("digest"))
	s.Expect(strings.Count(strings.Join(s.contents(first), " "), "page-")).To(Equal(100))

	pod := s.get("v1", "Pod", "digest", "bare")
	pod.Object["status"] = map[string]any{"phase": "Running"}
	s.Expect(s.api.Status().Update(t.Context(), pod)).To(Succeed())
	s.requests = nil
	s.Expect(s.capture(of("digest")).Digest).To(Equal(first.Digest))
	s.Expect(s.requests).NotTo(ContainElement("GET /api"), "discovery is cached")

	s.apply("digest", `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS}, data: {colour: blue}}`)
	s.Expect(s.capture(of("digest")).Digest).NotTo(Equal(first.Digest))

	s.deployShop("later")
	s.Expect(s.contents(s.capture(of("later")))).To(ContainElement("Widget big"), "a new CRD is noticed")
}

func TestWhatCannotBeReadIsAGap(t *testing.T) {
	s := newSite(t, east)
	s.deployShop("gaps")
	s.Expect(s.capture(of("gaps", "nowhere")).Gaps).To(ConsistOf(HaveField("String()", HavePrefix("Namespace nowhere could not be read"))))

	s.refuse = func(r *http.Request) int {
		if strings.HasSuffix(r.URL.Path, "/persistentvolumeclaims") {
			return http.StatusForbidden
		}
		return 0
	}
	partial := s.capture(of("gaps"))
	s.Expect(partial.Gaps).To(ConsistOf(HaveField("Kind", "PersistentVolumeClaim")))
	_, err := s.engine.List(t.Context(), of("gaps"))
	s.Expect(err).To(MatchError(ContainSubstring("PersistentVolumeClaim in gaps could not be read")))
	s.Expect(verdicts(s.restore(partial, mapped("gaps", "gaps-copy")))).To(ContainElement(MatchRegexp("Failed StatefulSet.apps db: .*blank volume")))
	s.refuse = nil

	s.apply("gaps", `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.down.example.com},
	  spec: {group: down.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: NS, name: missing}}}`)
	gaps := func() []resources.Gap { return s.capture(of("gaps")).Gaps }
	s.Eventually(gaps).Should(ConsistOf(HaveField("Group", "down.example.com")))
	s.Expect(s.restore(s.capture(of("gaps")), mapped("gaps", "gaps-copy")).Gaps).To(ConsistOf(HaveField("Group", "down.example.com")))

	narrow := of("gaps")
	narrow.Filter.IncludedKinds = []string{"cm", "Secret"}
	s.Expect(s.capture(narrow).Gaps).To(BeEmpty())

	// The metrics API holds nothing to restore, so it is no gap.
	s.apply("gaps", `{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1beta1.metrics.k8s.io},
	  spec: {group: metrics.k8s.io, version: v1beta1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: NS, name: missing}}}`)
	s.Eventually(s.engine.Catalog).WithArguments(t.Context()).Should(HaveField("Failed", HaveKey("metrics.k8s.io")))
	s.Expect(s.api.Delete(t.Context(), s.get("apiregistration.k8s.io/v1", "APIService", "", "v1.down.example.com"))).To(Succeed())
	s.Eventually(gaps).Should(BeEmpty())
	s.Expect(s.api.Delete(t.Context(), s.get("apiregistration.k8s.io/v1", "APIService", "", "v1beta1.metrics.k8s.io"))).To(Succeed())
}

func TestAWholeClusterRestoresOntoItself(t *testing.T) {
	s := newSite(t, west)
	s.apply("spare", `{apiVersion: v1, kind: PersistentVolume, metadata: {name: NS}, spec: {storageClassName: NS,
	  capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], nfs: {server: nfs.invalid, path: /}}}`)
	var all resources.Selection
	for _, namespace := range s.list("v1", "Namespace", "") {
		all.Namespaces = append(all.Namespaces, namespace.GetName())
	}
	whole := s.capture(all)
	s.Expect(whole.Gaps).To(BeEmpty())
	s.Expect(whole.Warnings).To(ContainElement(ContainSubstring("PersistentVolume spare")))
	s.Expect(s.contents(whole)).To(And(ContainElement("ClusterRole cluster-admin"), Not(ContainElement("PersistentVolume spare"))))

	restored := s.restore(whole, resources.Options{RestoreOptions: v1alpha1.RestoreOptions{ExistingResourcePolicy: v1alpha1.ExistingUpdate}})
	s.Expect(restored.RestoreResult).To(Equal(v1alpha1.RestoreResult{Skipped: whole.Objects}))
}
