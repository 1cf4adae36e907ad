package resources_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

// openTill makes a Till with that metadata, and the Secret that its operator would.
func (s *site) openTill(namespace, metadata string) {
	s.apply(namespace, namespaceYAML, tills("", version("v1", true, anySchema)),
		`{apiVersion: NS.example.com/v1, kind: Till, metadata: {name: front, namespace: NS, `+metadata+`}, spec: {cash: 40}}`)
	till := s.get(namespace+".example.com/v1", "Till", namespace, "front")
	s.setStatus(till, `{"account":"a-7731"}`)
	s.apply(namespace, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: NS,
	  ownerReferences: [{apiVersion: NS.example.com/v1, kind: Till, name: front, controller: true, uid: %s}]}}`, till.GetUID()))
}

// As CloudNativePG does for a Backup, the operator patches the status of an object that it saw without one, whatever has happened since.
func TestAnOperatorCannotOverwriteARestoredStatus(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	from.openTill("eager", "")
	to.apply("eager", namespaceYAML, tills("", version("v1", true, anySchema)))
	var answers []error
	// Each of the restore's later writes to the object is a moment at which the operator's may land.
	to.refuse = func(r *http.Request) int {
		if r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/tills/") {
			seen := to.get("eager.example.com/v1", "Till", "eager", "front")
			answers = append(answers, to.api.Status().Patch(t.Context(), seen, client.RawPatch(types.MergePatchType, []byte(`{"status":{"account":"new"}}`))))
		}
		return 0
	}
	to.Expect(to.restore(from.capture(of("eager")), resources.Options{})).To(And(HaveField("Items", BeEmpty()), HaveField("Warnings", BeEmpty())))
	to.Expect(answers).To(And(HaveLen(2), HaveEach(MatchError(ContainSubstring("Lifeboat is restoring")))))
	till := to.get("eager.example.com/v1", "Till", "eager", "front")
	to.Expect(field(till, "status", "account")).To(Equal("a-7731"))
	to.setStatus(till, `{"account":"newer"}`)
	to.Expect(to.list("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy", "")).NotTo(
		ContainElement(HaveField("Object", HaveKeyWithValue("metadata", HaveKeyWithValue("name", HavePrefix("lifeboat-restoring-"))))))
}

func TestAnObjectOfAnEarlierGroupGetsItsOwner(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	from.openTill("groups", "")
	b := from.capture(of("groups"))
	for _, skipped := range []string{"Till", "Secret"} {
		to.Expect(to.restore(b, resources.Options{Move: true, Skip: func(item resources.Item) bool { return item.Kind == skipped }}).Items).To(BeEmpty())
	}
	owner := to.get("groups.example.com/v1", "Till", "groups", "front")
	to.Expect(to.get("v1", "Secret", "groups", "key").GetOwnerReferences()).To(ConsistOf(HaveField("UID", owner.GetUID())))
}

func TestWhatASiteLocalObjectControlsStaysWithIt(t *testing.T) {
	s := newSite(t, east)
	s.openTill("vault", `labels: {lifeboat.io/site-local: "true"}`)
	s.apply("vault", `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: NS, labels: {app: web}}, spec: {ports: [{port: 80}]}}`)
	selection := of("vault")
	selection.Move = true
	for _, selector := range []*metav1.LabelSelector{nil, metav1.SetAsLabelSelector(map[string]string{"app": "web"})} {
		selection.Filter.LabelSelector = selector
		b := s.capture(selection)
		s.Expect(s.contents(b)).To(And(ContainElement("Service web"), Not(ContainElement("Secret key"))))
		s.Expect(b.SiteLocal).To(ConsistOf(resources.Ref{Kind: "Secret", Namespace: "vault", Name: "key"}))
	}
}

func TestAMoveDoesNotWaitForAnAddressThatAChartLeftEmpty(t *testing.T) {
	from, to := newSite(t, east), newSite(t, west)
	from.apply("chart", namespaceYAML, `{apiVersion: v1, kind: Service, metadata: {name: web, namespace: NS}, spec: {clusterIP: "", ports: [{port: 80}]}}`)
	address := field(from.get("v1", "Service", "chart", "web"), "spec", "clusterIP").(string)
	to.apply("chart", namespaceYAML)
	to.Expect(to.api.Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "chart", Name: "first"}, Spec: corev1.ServiceSpec{ClusterIP: address, Ports: []corev1.ServicePort{{Port: 80}}},
	})).To(Or(Succeed(), MatchError(ContainSubstring("already allocated"))))
	b := from.capture(of("chart"))
	to.Expect(to.restore(b, resources.Options{Move: true})).To(And(HaveField("Items", BeEmpty()), HaveField("Changes", ContainElement(HaveSuffix("chart/web: spec.clusterIP")))))
	to.Expect(to.restore(b, resources.Options{Move: true}).Items).To(BeEmpty())
}
