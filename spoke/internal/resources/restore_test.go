package resources_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

func TestAnApplicationMovesWithItsCRD(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	from.deployShop("shop")
	from.apply("shop", `{apiVersion: v1, kind: Service, metadata: {name: fixed, namespace: NS}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30007}]}}`)
	b, options := from.capture(of("shop")), mapped("shop", "store")
	options.StorageClassMapping = map[string]string{"shop": "fast"}

	options.DryRun = true
	planned := to.restore(b, options)
	to.Expect(verdicts(planned)).To(And(HaveLen(int(b.Objects-1)), ContainElements("Created Widget.shop.example.com big", "Created PersistentVolumeClaim data-db-0")))
	to.Expect(to.requests).To(HaveEach(HavePrefix("GET ")))

	var last resources.Progress
	options.DryRun, options.Progress = false, func(p resources.Progress) { last = p }
	options.Volumes = func(ctx context.Context, claims []resources.Claim) []resources.Outcome {
		to.Expect(claims).To(ConsistOf(And(HaveField("Source.Namespace", "shop"), HaveField("PVC.Namespace", "store"),
			HaveField("PVC.Spec.StorageClassName", HaveValue(Equal("fast"))))))
		to.Expect(to.requests).NotTo(ContainElement(MatchRegexp("POST .*/(apps|batch|shop.example.com)/|POST .*/pods")))
		return to.createClaims(ctx, claims)
	}
	restored := to.restore(b, options)
	to.Expect(restored.RestoreResult).To(Equal(v1alpha1.RestoreResult{Created: planned.Created, Skipped: 4}))
	to.Expect(slices.Concat(restored.Warnings, restored.Changes)).To(BeEmpty())
	to.Expect(last.Done).To(Equal(b.Objects - 1))

	to.awaitShop("store")
	to.Expect(field(to.get("shop.example.com/v1", "Widget", "store", "big"), "spec", "size")).To(Equal(int64(9007199254740993)))
	to.Expect(field(to.get("v1", "ServiceAccount", "store", "default"), "imagePullSecrets")).To(HaveLen(1))
	to.Expect(field(to.get("v1", "Service", "store", "fixed"), "spec", "ports")).To(ConsistOf(HaveKeyWithValue("nodePort", int64(30007))))
	to.Expect(field(to.get("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", "shop"), "subjects")).To(ConsistOf(HaveKeyWithValue("namespace", "store")))
	sets := to.list("apps/v1", "ReplicaSet", "store")
	to.Expect(sets).To(HaveLen(1))
	to.Expect(sets[0].GetOwnerReferences()).To(ConsistOf(HaveField("UID", to.get("apps/v1", "Deployment", "store", "web").GetUID())))
	to.Expect(to.list("apps/v1", "ControllerRevision", "store")).To(HaveLen(1))
}

func TestChildrenFollowTheirRestoredOwners(t *testing.T) {
	s := newSite(t, east)
	s.apply("family", namespaceYAML, `{apiVersion: v1, kind: Service, metadata: {name: late, namespace: NS}, spec: {ports: [{port: 80}]}}`)
	// The names sort against the order that a restore needs.
	s.configMap("family", "a-grandchild", s.configMap("family", "b-child", s.configMap("family", "c-parent")))
	s.configMap("family", "orphan", s.configMap("family", "left-out"))
	s.configMap("family", "early", metav1.OwnerReference{APIVersion: "v1", Kind: "Service", Name: "late", UID: s.get("v1", "Service", "family", "late").GetUID()})

	options := mapped("family", "heirs")
	options.Skip = func(item resources.Item) bool { return item.Name == "left-out" }
	s.Expect(s.restore(s.capture(of("family")), options).Items).To(BeEmpty())
	s.Expect(s.requests).NotTo(ContainElement(MatchRegexp("PATCH .*child")))
	s.Expect(s.get("v1", "ConfigMap", "heirs", "orphan").GetOwnerReferences()).To(BeEmpty())
	s.Expect(s.get("v1", "ConfigMap", "heirs", "b-child").GetOwnerReferences()).To(ConsistOf(HaveField("UID", s.get("v1", "ConfigMap", "heirs", "c-parent").GetUID())))
	s.Expect(s.get("v1", "ConfigMap", "heirs", "early").GetOwnerReferences()).To(ConsistOf(HaveField("UID", s.get("v1", "Service", "heirs", "late").GetUID())))

	s.Expect(s.get("v1", "ConfigMap", "heirs", "a-grandchild")).NotTo(BeNil())
	s.Expect(s.api.Delete(t.Context(), s.get("v1", "ConfigMap", "heirs", "c-parent"))).To(Succeed())
	s.Eventually(func() *unstructured.Unstructured { return s.get("v1", "ConfigMap", "heirs", "a-grandchild") }).Should(BeNil())
}

func TestAWebhookComesAfterWhatItGuards(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	// The webhook's Service does not exist, so every call fails.
	from.apply("guarded", namespaceYAML, `{apiVersion: v1, kind: ConfigMap, metadata: {name: ward, namespace: NS, labels: {guard: NS}}}`, `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: NS, labels: {guard: NS}}
webhooks:
  - name: guard.example.com
    failurePolicy: Fail
    sideEffects: None
    admissionReviewVersions: [v1]
    clientConfig: {service: {namespace: NS, name: guard}}
    objectSelector: {matchLabels: {guard: NS}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]`)
	selection := of("guarded")
	selection.Filter = v1alpha1.Filter{IncludeClusterResources: new(true), LabelSelector: metav1.SetAsLabelSelector(map[string]string{"guard": "guarded"})}
	b := from.capture(selection)
	to.Expect(to.restore(b, resources.Options{}).RestoreResult).To(Equal(v1alpha1.RestoreResult{Created: 3}))
	to.Expect(to.requests[len(to.requests)-1]).To(ContainSubstring("/validatingwebhookconfigurations"))

	options := mapped("guarded", "unguarded")
	options.DryRun = true
	to.apply("unguarded", namespaceYAML)
	to.Eventually(func() []string { return verdicts(to.restore(b, options)) }).Should(ContainElement(MatchRegexp("Failed ConfigMap ward: .*guard.example.com")))
}

func TestAFailedVolumeStartsNothing(t *testing.T) {
	s := newSite(t, east)
	s.deployShop("vault")
	b := s.capture(of("vault"))
	for namespace, outcomes := range map[string][]resources.Outcome{
		"vault-failed":  {{Verdict: v1alpha1.VerdictFailed, Reason: "the bucket is away"}},
		"vault-silent":  nil,
		"vault-pretend": {{Verdict: v1alpha1.VerdictCreated}},
	} {
		options := mapped("vault", namespace)
		options.Volumes = func(context.Context, []resources.Claim) []resources.Outcome { return outcomes }
		failures := verdicts(s.restore(b, options))
		s.Expect(failures[0]).To(HavePrefix("Failed PersistentVolumeClaim data-db-0"))
		s.Expect(failures[1:]).To(And(HaveEach(ContainSubstring("because PersistentVolumeClaim "+namespace+"/data-db-0 failed")), ContainElement(HavePrefix("Failed Widget"))))
		s.Expect(s.get("v1", "Secret", namespace, "login")).NotTo(BeNil())
	}
	s.Expect(s.requests).NotTo(ContainElement(MatchRegexp("POST .*/(apps|batch|vault.example.com)/|POST .*/pods")))

	options := mapped("vault", "vault-blank")
	options.ExcludedKinds = []string{"persistentvolumeclaims"}
	s.Expect(s.restore(b, options).Warnings).To(ContainElement(ContainSubstring("vault-blank/db starts on a blank volume")))
}

func TestExistingObjects(t *testing.T) {
	s := newSite(t, east)
	s.deployShop("again")
	b := s.capture(of("again"))
	s.apply("again", `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: NS}, data: {colour: blue, extra: "1"}}`,
		`{apiVersion: v1, kind: Service, metadata: {name: web, namespace: NS}, spec: {type: NodePort, sessionAffinity: ClientIP, ports: [{port: 80}]}}`)
	service := s.get("v1", "Service", "again", "web")

	restored := s.restore(b, resources.Options{})
	s.Expect(restored.RestoreResult).To(Equal(v1alpha1.RestoreResult{Skipped: b.Objects}))
	var leftRunning []string
	for _, warning := range restored.Warnings {
		if workload, _, found := strings.Cut(warning, " existed and was left running"); found {
			leftRunning = append(leftRunning, workload)
		}
	}
	s.Expect(leftRunning).To(ConsistOf(HaveSuffix("/web"), HaveSuffix("/db"), HaveSuffix("/migrate"), HaveSuffix("/bare")))
	s.Expect(restored.Warnings).To(ContainElement(ContainSubstring("data-db-0 exists, so it keeps its data")))

	update := resources.Options{RestoreOptions: v1alpha1.RestoreOptions{ExistingResourcePolicy: v1alpha1.ExistingUpdate, DryRun: true}}
	s.Expect(verdicts(s.restore(b, update))).To(ContainElements("Updated ConfigMap settings", "Updated Service web"))
	s.Expect(field(s.get("v1", "ConfigMap", "again", "settings"), "data")).To(HaveLen(2))
	update.DryRun = false
	s.Expect(s.restore(b, update).RestoreResult).To(Equal(v1alpha1.RestoreResult{Updated: 2, Skipped: b.Objects - 2}))
	s.Expect(field(s.get("v1", "ConfigMap", "again", "settings"), "data")).To(Equal(map[string]any{"colour": "red"}))
	s.Expect(field(s.get("v1", "Service", "again", "web"), "spec")).To(And(HaveKeyWithValue("sessionAffinity", "None"),
		HaveKeyWithValue("ports", field(service, "spec", "ports")), HaveKeyWithValue("clusterIP", field(service, "spec", "clusterIP"))))

	update.NamespaceMapping = map[string]string{"again": "again-copy"}
	s.Expect(s.restore(b, update).Items).To(BeEmpty())
	s.Expect(field(s.get("rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", "again"), "subjects")).To(HaveLen(2), "a copy takes nothing from its source")
}

func TestATenantStaysInItsNamespace(t *testing.T) {
	s := newSite(t, east)
	s.deployShop("tenant")
	own := s.capture(resources.Selection{Namespaces: []string{"tenant"}, Tenant: true, Filter: v1alpha1.Filter{IncludeClusterResources: new(true)}})
	// A CRD is read only for how it converts its versions.
	s.Expect(s.requests).To(HaveEach(MatchRegexp(`^GET /apis?$|^GET .*/customresourcedefinitions/|/namespaces/tenant(/|$)`)))

	s.requests = nil
	away := mapped("tenant", "default")
	away.Tenant = "tenant"
	s.Expect(s.restore(own, away).Failed).To(Equal(own.Objects))
	s.Expect(s.requests).To(HaveEach(HavePrefix("GET ")))

	forged := s.forge(
		resources.Item{Ref: resources.Ref{Kind: "ConfigMap", Namespace: "home", Name: "own"}},
		resources.Item{Ref: resources.Ref{Kind: "ConfigMap", Namespace: "default", Name: "foreign"}},
		resources.Item{Ref: resources.Ref{Kind: "Namespace", Name: "home"}},
		resources.Item{Ref: resources.Ref{Kind: "Namespace", Name: "other"}},
		resources.Item{Ref: resources.Ref{Kind: "Namespace", Namespace: "home", Name: "disguised"}},
		resources.Item{Ref: resources.Ref{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Name: "wide"}},
		resources.Item{Ref: resources.Ref{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole", Namespace: "home", Name: "disguised"}},
	)
	s.requests = nil
	restored := s.restore(forged, resources.Options{Tenant: "home", Mutate: func(object *unstructured.Unstructured) error {
		object.SetNamespace("default")
		object.SetLabels(map[string]string{"drill": "yes"})
		return nil
	}})
	s.Expect(restored).To(And(HaveField("Created", int64(2)), HaveField("Failed", int64(5))))
	s.Expect(slices.DeleteFunc(s.requests, func(r string) bool { return strings.HasPrefix(r, "GET ") })).To(
		Equal([]string{"POST /api/v1/namespaces", "POST /api/v1/namespaces/home/configmaps"}))
	s.Expect(s.get("v1", "ConfigMap", "home", "own").GetLabels()).To(HaveKey("drill"))
}

func TestRefusalsAreRetriedAndThenReported(t *testing.T) {
	s := newSite(t, east)
	s.apply("flaky", namespaceYAML)
	b := s.forge(
		resources.Item{Ref: resources.Ref{Kind: "ConfigMap", Namespace: "flaky", Name: "second-try"}},
		resources.Item{Ref: resources.Ref{Kind: "Secret", Namespace: "flaky", Name: "Bad_Name"}},
		resources.Item{Ref: resources.Ref{Group: "absent.example.com", Kind: "Gadget", Namespace: "flaky", Name: "g"}},
	)
	refusals := 3
	s.refuse = func(r *http.Request) int {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/configmaps") || refusals == 0 {
			return 0
		}
		refusals--
		return http.StatusInternalServerError
	}
	restored := s.restore(b, resources.Options{RetryTimeout: time.Second})
	s.Expect(restored.Created).To(BeEquivalentTo(1))
	s.Expect(verdicts(restored)).To(ConsistOf(MatchRegexp("Secret Bad_Name: .*422 Invalid.*metadata.name.*withheld"), MatchRegexp("Gadget.* install the CRD")))
}

func TestBadInputChangesNothing(t *testing.T) {
	s := newSite(t, east)
	b := s.forge(resources.Item{Ref: resources.Ref{Kind: "ConfigMap", Namespace: "a", Name: "x"}}, resources.Item{Ref: resources.Ref{Kind: "ConfigMap", Namespace: "b", Name: "x"}})
	outage := errors.New("the bucket is away")
	try := func(open resources.Opener, options resources.Options) error {
		_, err := s.engine.Restore(t.Context(), open, options)
		return err
	}
	s.Expect(try(backup{data: b.data[:len(b.data)-1]}.open, resources.Options{})).To(MatchError(archive.ErrDamaged))
	s.Expect(try(func(context.Context) (io.ReadCloser, error) { return nil, outage }, resources.Options{})).To(MatchError(outage))
	s.Expect(try(b.open, mapped("a", "b"))).To(MatchError(ContainSubstring("both be restored to b")))
	s.Expect(try(b.open, mapped("a", "../b"))).To(MatchError(ContainSubstring("no namespace's name")))
	s.Expect(s.requests).To(BeEmpty())
}

func TestACancelledRestoreStops(t *testing.T) {
	s := newSite(t, east)
	s.deployShop("halt")
	ctx, cancel := context.WithCancel(t.Context())
	options := mapped("halt", "halt-copy")
	options.Volumes = func(ctx context.Context, claims []resources.Claim) []resources.Outcome {
		defer cancel()
		return s.createClaims(ctx, claims)
	}
	restored, err := s.engine.Restore(ctx, s.capture(of("halt")).open, options)
	s.Expect(err).To(MatchError(context.Canceled))
	s.Expect(restored.Created).To(BeNumerically(">", 0))
	s.Expect(s.list("apps/v1", "StatefulSet", "halt-copy")).To(BeEmpty())
}

func TestAFilterLeavesNoWorkloadWithoutItsData(t *testing.T) {
	s := newSite(t, east)
	const size = `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`
	s.apply("sifted", namespaceYAML,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: cache-db-0, namespace: NS, labels: {lifeboat.io/exclude: "true"}}, `+size+`}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-db-0, namespace: NS}, `+size+`}`,
		`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pages, namespace: NS}, `+size+`}`,
		`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: NS}, spec: {selector: {matchLabels: {app: db}},
		  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: db}]}},
		  volumeClaimTemplates: [{metadata: {name: cache}, `+size+`}, {metadata: {name: data}, `+size+`}]}}`,
		`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: NS}, spec: {selector: {matchLabels: {app: web}},
		  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: web}], volumes: [{name: pages, persistentVolumeClaim: {claimName: pages}}]}}}}`)
	b, options := s.capture(of("sifted")), mapped("sifted", "sifted-copy")
	options.Backup, options.IncludedKinds = &resources.Backup{}, []string{"StatefulSet", "Deployment"}
	restored := s.restore(b, options)
	s.Expect(verdicts(restored)).To(ConsistOf(MatchRegexp("^Failed StatefulSet.* blank volume.* data-db-0")))
	s.Expect(restored.Faults).To(ConsistOf(MatchRegexp("sifted-copy/web can't start.* PVC pages")))

	options.IncludedKinds, options.NamespaceMapping["sifted"] = nil, "sifted-whole"
	s.Expect(s.restore(b, options)).To(And(HaveField("Items", BeEmpty()), HaveField("Faults", BeEmpty())))

	// An earlier release completed such a backup, and did not record its filter.
	dataless := of("sifted")
	dataless.Filter.IncludedKinds, options.NamespaceMapping["sifted"] = []string{"StatefulSet"}, "sifted-blank"
	s.Expect(s.restore(s.capture(dataless), options).Faults).To(ConsistOf(MatchRegexp("sifted-blank/db starts on a blank volume")))
}

func TestACopyDoesNotWriteToTheOriginalsDisk(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	deployment := func(name, labels, mount string) string {
		return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `, namespace: NS}, spec: {selector: {matchLabels: {app: ` + name + `}},
		  template: {metadata: {labels: {app: ` + name + labels + `}}, spec: {volumes: [{name: share, nfs: {server: files.invalid, path: /}}],
		  containers: [{name: main, image: any, volumeMounts: [{name: share, mountPath: /data` + mount + `}]}]}}}}`
	}
	from.apply("direct", namespaceYAML,
		deployment("writer", "", ""), deployment("reader", "", ", readOnly: true"), deployment("sharer", `, lifeboat.io/exclude: "true"`, ""))
	from.Eventually(func() []unstructured.Unstructured { return from.list("v1", "Pod", "direct") }).Should(HaveLen(3))
	b, options := from.capture(of("direct")), mapped("direct", "direct-copy")
	options.Backup = &resources.Backup{}
	from.Expect(verdicts(from.restore(b, options))).To(ConsistOf(
		MatchRegexp("^Failed ReplicaSet.apps writer-.* original's disk"), MatchRegexp("^Failed Deployment.apps writer: .* original's disk")))
	to.Expect(to.restore(b, resources.Options{Backup: options.Backup}).Items).To(BeEmpty())
}
