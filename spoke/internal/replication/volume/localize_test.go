package volume

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestARestoredPVNamesItsNewSite(t *testing.T) {
	g, old := NewWithT(t), &corev1.SecretReference{Name: "east", Namespace: "east"}
	recorded := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pv", Annotations: map[string]string{
		provisionedByAnnotation: "rbd", deletionSecretName: "east", deletionSecretNamespace: "east",
	}}}
	recorded.Spec.CSI = &corev1.CSIPersistentVolumeSource{
		Driver: "rbd", VolumeAttributes: map[string]string{"clusterID": "east", "imageName": "image"},
		NodeStageSecretRef: old, NodePublishSecretRef: old, ControllerExpandSecretRef: old,
	}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data", Namespace: "shop", Annotations: map[string]string{"a.io/key": "gold"}}}
	class := &storagev1.StorageClass{Provisioner: "rbd", Parameters: map[string]string{
		"clusterID": "west",
		"csi.storage.k8s.io/node-stage-secret-name":              "${pvc.name}-${pvc.annotations['a.io/key']}",
		"csi.storage.k8s.io/node-stage-secret-namespace":         "${pvc.namespace}",
		"csi.storage.k8s.io/controller-publish-secret-name":      "${pv.name}",
		"csi.storage.k8s.io/controller-publish-secret-namespace": "west",
		"csi.storage.k8s.io/provisioner-secret-name":             "admin",
		"csi.storage.k8s.io/provisioner-secret-namespace":        "west",
	}}

	pv := Localize(recorded, claim, class)
	g.Expect(pv.Spec.CSI).To(Equal(&corev1.CSIPersistentVolumeSource{
		Driver: "rbd", VolumeAttributes: map[string]string{"clusterID": "west", "imageName": "image"},
		NodeStageSecretRef:         &corev1.SecretReference{Name: "data-gold", Namespace: "shop"},
		ControllerPublishSecretRef: &corev1.SecretReference{Name: "pv", Namespace: "west"},
	}))
	g.Expect(pv.Annotations).To(And(HaveKeyWithValue(deletionSecretName, "admin"), HaveKeyWithValue(deletionSecretNamespace, "west")))

	delete(recorded.Annotations, provisionedByAnnotation)
	g.Expect(Localize(recorded, claim, class).Spec.CSI.NodePublishSecretRef).To(Equal(old), "a person's own secret stays")

	class.Parameters = map[string]string{"csi.storage.k8s.io/secret-name": "all", "csi.storage.k8s.io/secret-namespace": "west"}
	g.Expect(Localize(recorded, claim, class).Spec.CSI.NodeStageSecretRef).To(Equal(&corev1.SecretReference{Name: "all", Namespace: "west"}))
}
