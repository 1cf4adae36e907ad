package resources_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestExcludedObjectsAreLeftOut(t *testing.T) {
	s := newSite(t, east)
	s.deployShop("left")
	exclude := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"lifeboat.io/exclude":"true"}}}`))
	for _, object := range []client.Object{
		s.get("apps/v1", "Deployment", "left", "web"), s.get("v1", "ConfigMap", "left", "settings"), s.get("v1", "PersistentVolumeClaim", "left", "data-db-0"),
	} {
		s.Expect(s.api.Patch(t.Context(), object, exclude)).To(Succeed())
	}
	b := s.capture(of("left"))
	s.Expect(b.Claims).To(BeEmpty())
	s.Expect(s.contents(b)).To(And(ContainElements("PersistentVolumeClaim data-db-0", "StatefulSet db"),
		Not(ContainElement(MatchRegexp("^(Deployment|ReplicaSet|Pod) web|settings")))))
	s.Expect(s.engine.List(t.Context(), of("left"))).NotTo(ContainElement(HaveField("Name", MatchRegexp("^web-|settings"))))
	s.Expect(s.engine.StayingKinds(t.Context(), of("left"))).To(ConsistOf(
		HaveField("Kind", "Deployment"), HaveField("Kind", "ConfigMap"), HaveField("Kind", "PersistentVolumeClaim")))

	s.apply("left", `{apiVersion: v1, kind: Pod, metadata: {name: reader, namespace: NS, labels: {app: reader}},
	  spec: {containers: [{name: main, image: reader}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-db-0}}]}}`)
	narrow := of("left")
	narrow.Filter.LabelSelector = metav1.SetAsLabelSelector(map[string]string{"app": "reader"})
	s.Expect(s.contents(s.capture(narrow))).To(ContainElements("Pod reader", "PersistentVolumeClaim data-db-0"), "its workload can't start without it")

	narrow.Filter.LabelSelector = metav1.SetAsLabelSelector(map[string]string{"team": "blue"})
	s.Expect(s.capture(narrow).Unmatched).To(MatchError(ContainSubstring("team=blue")), "only the Namespace has that label")
}
