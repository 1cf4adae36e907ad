package resources_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

const anySchema = `{type: object, x-kubernetes-preserve-unknown-fields: true}`

// tills defines the kind Till in the group NS.example.com.
func tills(more string, versions ...string) string {
	return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tills.NS.example.com},
	  spec: {group: NS.example.com, scope: Namespaced, names: {kind: Till, plural: tills, shortNames: [NS-till]}, versions: [` + strings.Join(versions, ",") + `]` + more + `}}`
}

func version(name string, storage bool, schema string) string {
	return fmt.Sprintf(`{name: %s, served: true, storage: %t, subresources: {status: {}}, schema: {openAPIV3Schema: %s}}`, name, storage, schema)
}

func (s *site) setStatus(object *unstructured.Unstructured, status string) {
	s.t.Helper()
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))
	s.Expect(s.api.Status().Patch(s.t.Context(), object, patch, client.FieldOwner("operator"))).To(Succeed())
}

func managersOf(object *unstructured.Unstructured) (managers []string) {
	for _, entry := range object.GetManagedFields() {
		managers = append(managers, strings.TrimSpace(fmt.Sprint(entry.Manager, " ", entry.Operation, " ", entry.Subresource)))
	}
	return managers
}

func TestStatusAndManagersArriveAlsoAfterAnInterruption(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	from.apply("mail", namespaceYAML, tills("", version("v1", true, anySchema)),
		`{apiVersion: NS.example.com/v1, kind: Till, metadata: {name: front, namespace: NS}, spec: {cash: 40}}`,
		`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, namespace: NS},
		  spec: {backoffLimit: 0, activeDeadlineSeconds: 1, template: {spec: {restartPolicy: Never, containers: [{name: main, image: any}]}}}}`)
	from.setStatus(from.get("mail.example.com/v1", "Till", "mail", "front"), `{"account":"a-7731"}`)
	failed := ContainElement(And(HaveKeyWithValue("type", "Failed"), HaveKeyWithValue("reason", "DeadlineExceeded")))
	from.Eventually(func() any { return field(from.get("batch/v1", "Job", "mail", "migrate"), "status", "conditions") }).Should(failed)
	b := from.capture(of("mail"))
	from.Expect(b.Workloads).To(BeEmpty())

	to.refuse = func(r *http.Request) int {
		if strings.HasSuffix(r.URL.Path, "/status") {
			return http.StatusBadRequest
		}
		return 0
	}
	to.Expect(verdicts(to.restore(b, resources.Options{}))).To(And(HaveLen(2), HaveEach(ContainSubstring("without its status"))))
	to.refuse = nil
	to.Expect(to.restore(b, resources.Options{Resume: true}).Items).To(BeEmpty())

	till, job := to.get("mail.example.com/v1", "Till", "mail", "front"), to.get("batch/v1", "Job", "mail", "migrate")
	to.Expect(field(till, "status", "account")).To(Equal("a-7731"))
	to.Expect(managersOf(till)).To(ConsistOf("lab Apply", "operator Update status"))
	to.Expect(field(job, "status", "conditions")).To(failed)
	to.Expect(field(job, "spec", "suspend")).To(BeFalse())
	to.Consistently(func() []unstructured.Unstructured { return to.list("v1", "Pod", "mail") }, time.Second).Should(BeEmpty())

	to.setStatus(till, `{"account":"newer"}`)
	update := resources.Options{RestoreOptions: v1alpha1.RestoreOptions{ExistingResourcePolicy: v1alpha1.ExistingUpdate}}
	to.Expect(to.restore(b, update).RestoreResult).To(Equal(v1alpha1.RestoreResult{Skipped: b.Objects}))
}

func TestAValueThatDoesNotArriveFailsUntilItDoes(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	from.apply("older", namespaceYAML, tills("", version("v1", true, anySchema), version("v1beta1", false, anySchema)),
		`{apiVersion: NS.example.com/v1, kind: Till, metadata: {name: front, namespace: NS}, spec: {cash: 40, alarm: false}}`)
	to.apply("older", tills("", version("v1beta1", true,
		`{type: object, properties: {spec: {type: object, properties: {cash: {type: integer}, drawer: {type: string, default: top}}}}}`)))
	b, options := from.capture(of("older")), resources.Options{Resume: true}
	options.IncludedKinds = []string{"older-till"}
	for range 2 {
		restored := to.restore(b, options)
		to.Expect(verdicts(restored)).To(ConsistOf(MatchRegexp("^Failed Till.* front: .* spec.alarm: ")))
		to.Expect(restored.Changes).To(ConsistOf(HaveSuffix("older/front: spec.drawer")))
	}
	to.apply("older", tills("", version("v1beta1", true, anySchema)))
	to.Eventually(func() []string { return verdicts(to.restore(b, options)) }).Should(BeEmpty())
	till := to.get("older.example.com/v1beta1", "Till", "older", "front")
	to.Expect(field(till, "spec")).To(And(HaveKeyWithValue("cash", int64(40)), HaveKeyWithValue("alarm", false)))
	to.Expect(till.GetAnnotations()).To(BeEmpty())
	to.Expect(managersOf(till)).To(ConsistOf("lab Apply"))
}

func TestAChosenAddressIsKeptOrNamed(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	service := func(name, address string) string {
		return `{apiVersion: v1, kind: Service, metadata: {name: ` + name + `, namespace: NS}, spec: {clusterIP: ` + address + `, ports: [{port: 53}]}}`
	}
	from.apply("dns", namespaceYAML, service("free", "10.96.0.7"), service("taken", "10.96.0.8"))
	to.apply("squatter", namespaceYAML, service("first", "10.96.0.8"))
	b := from.capture(of("dns"))
	to.Expect(verdicts(to.restore(b, resources.Options{}))).To(ConsistOf(MatchRegexp("^Failed Service taken: .* spec.clusterIP")))
	to.Expect(field(to.get("v1", "Service", "dns", "free"), "spec", "clusterIP")).To(Equal("10.96.0.7"))
	to.Expect(to.get("v1", "Service", "dns", "taken")).NotTo(BeNil())
	from.Expect(from.restore(b, mapped("dns", "dns-copy"))).To(And(HaveField("Items", BeEmpty()), HaveField("Warnings", HaveLen(2))))
}

func TestAMoveReplacesWhatIsImmutableAndSparesWhatIsSiteLocal(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	note := func(name, text, labels string) string {
		return `{apiVersion: v1, kind: ConfigMap, metadata: {name: ` + name + `, namespace: NS, labels: {` + labels + `}}, immutable: true, data: {text: ` + text + `}}`
	}
	const local = `lifeboat.io/site-local: "True"`
	from.apply("sites", namespaceYAML, note("fixed", "east", ""), note("theirs", "east", ""), note("ours", "east", local))
	to.apply("sites", namespaceYAML, note("fixed", "west", ""), note("theirs", "west", local))
	selection, options := of("sites"), resources.Options{Move: true}
	from.Expect(from.contents(from.capture(selection))).To(ContainElement("ConfigMap ours"), "a backup holds it")
	selection.Move, options.ExistingResourcePolicy = true, v1alpha1.ExistingUpdate
	options.RetryTimeout = time.Minute // The garbage collector of a new cluster takes its time.
	to.Expect(to.restore(from.capture(selection), options).Items).To(BeEmpty())
	to.Expect(field(to.get("v1", "ConfigMap", "sites", "fixed"), "data", "text")).To(Equal("east"))
	to.Expect(field(to.get("v1", "ConfigMap", "sites", "theirs"), "data", "text")).To(Equal("west"))
	to.Expect(to.get("v1", "ConfigMap", "sites", "ours")).To(BeNil())
}

func TestWhatASelectedObjectOwnsIsSelected(t *testing.T) {
	s := newSite(t, east)
	s.apply("kin", namespaceYAML, `{apiVersion: v1, kind: Service, metadata: {name: root, namespace: NS, labels: {app: db}}, spec: {ports: [{port: 80}]}}`)
	root := metav1.OwnerReference{APIVersion: "v1", Kind: "Service", Name: "root", UID: s.get("v1", "Service", "kin", "root").GetUID()}
	s.configMap("kin", "a-grandchild", s.configMap("kin", "child", root))
	s.configMap("kin", "nephew", s.configMap("kin", "stranger"))
	s.apply("kin", fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: ruled-out, namespace: NS, labels: {tier: cache},
	  ownerReferences: [{apiVersion: v1, kind: Service, name: root, uid: %s}]}}`, root.UID))
	selector, err := metav1.ParseToLabelSelector("app=db,tier notin (cache)")
	s.Expect(err).To(Succeed())
	selection, options := of("kin"), mapped("kin", "kin-copy")
	options.LabelSelector, options.DryRun = selector, true
	s.Expect(verdicts(s.restore(s.capture(selection), options))).To(
		ConsistOf("Created Namespace kin-copy", "Created Service root", "Created ConfigMap child", "Created ConfigMap a-grandchild"))
	selection.Filter.LabelSelector = selector
	s.Expect(s.contents(s.capture(selection))).To(ConsistOf("Namespace kin", "Service root", "ConfigMap child", "ConfigMap a-grandchild"))
}
