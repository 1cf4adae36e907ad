package rewrite_test

import (
	"testing"

	. "github.com/onsi/gomega"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

func TestPlaceEphemeral(t *testing.T) {
	pod := func(template string) string {
		return `spec: {volumes: [{name: scratch, ephemeral: {volumeClaimTemplate: {` + template + `}}}]}`
	}
	replaced := func(note, class string) string {
		return pod(`metadata: {annotations: {storage.lifeboat.io/replaced: ` + note + `}}, spec: {storageClassName: ` + class + `}`)
	}
	storage := pvc.Storage{Classes: []storagev1.StorageClass{
		{ObjectMeta: metav1.ObjectMeta{Name: "gold"}},
		{ObjectMeta: metav1.ObjectMeta{Name: "racks"}, Provisioner: "kubernetes.io/no-provisioner"},
		{ObjectMeta: metav1.ObjectMeta{Name: "plain", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}}},
	}}
	edits{
		"the class is here": {"Pod", pod(`spec: {storageClassName: gold}`)},
		"it names none":     {"Pod", pod(`spec: {}`)},
		"it is missing":     {"Pod", pod(`spec: {storageClassName: gp3}`), replaced("gp3=plain", "plain")},
		"it has no volumes": {"Pod", pod(`spec: {storageClassName: racks, selector: {}}`), replaced("racks=plain", "plain")},
		"it comes home":     {"Pod", replaced("gold=gp3", "gp3"), pod(`metadata: {}, spec: {storageClassName: gold}`)},
		"a person's change": {"Pod", replaced("gold=gp3", "plain")},
	}.check(t, func(o *unstructured.Unstructured) {
		NewWithT(t).Expect(rewrite.PlaceEphemeral(o, storage)).To(Succeed())
	})

	storage.Classes = storage.Classes[:2]
	for template, cause := range map[string]string{`spec: {storageClassName: racks}`: `"racks"`, `spec: {}`: "a default one"} {
		err := rewrite.PlaceEphemeral(object(t, "Pod", pod(template)), storage)
		NewWithT(t).Expect(err).To(And(MatchError(pvc.ErrNoStorage), MatchError(ContainSubstring(cause))))
	}
}
