package volume

import (
	"cmp"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// ClusterIDParameter names a Ceph cluster, in a StorageClass and in the attributes of its volumes.
	ClusterIDParameter      = "clusterID"
	provisionedByAnnotation = "pv.kubernetes.io/provisioned-by"
	deletionSecretName      = "volume.kubernetes.io/provisioner-deletion-secret-name"
	deletionSecretNamespace = "volume.kubernetes.io/provisioner-deletion-secret-namespace"
)

// Localize returns another cluster's PV with the secrets and the cluster ID that this cluster's StorageClass
// gives its volumes. A PV that a person made keeps a secret that the class does not name.
func Localize(recorded *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) *corev1.PersistentVolume {
	pv := recorded.DeepCopy()
	csi := pv.Spec.CSI
	if csi == nil || class == nil || class.Provisioner != csi.Driver {
		return pv
	}
	provisioned := pv.Annotations[provisionedByAnnotation] != ""
	for call, field := range map[string]**corev1.SecretReference{
		"controller-publish": &csi.ControllerPublishSecretRef,
		"controller-expand":  &csi.ControllerExpandSecretRef,
		"node-stage":         &csi.NodeStageSecretRef,
		"node-publish":       &csi.NodePublishSecretRef,
		"node-expand":        &csi.NodeExpandSecretRef,
	} {
		if secret := secretFor(call, class, pv, claim); secret != nil || provisioned {
			*field = secret
		}
	}
	delete(pv.Annotations, deletionSecretName)
	delete(pv.Annotations, deletionSecretNamespace)
	if secret := secretFor("provisioner", class, pv, claim); secret != nil {
		metav1.SetMetaDataAnnotation(&pv.ObjectMeta, deletionSecretName, secret.Name)
		metav1.SetMetaDataAnnotation(&pv.ObjectMeta, deletionSecretNamespace, secret.Namespace)
	}
	if id := class.Parameters[ClusterIDParameter]; id != "" {
		if csi.VolumeAttributes == nil {
			csi.VolumeAttributes = map[string]string{}
		}
		csi.VolumeAttributes[ClusterIDParameter] = id
	}
	return pv
}

// secretFor reads the class's secret for a CSI call as Kubernetes' external-provisioner does, with its default and its templates.
func secretFor(call string, class *storagev1.StorageClass, pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) *corev1.SecretReference {
	parameter := func(part string) string {
		template := cmp.Or(class.Parameters["csi.storage.k8s.io/"+call+"-secret-"+part], class.Parameters["csi.storage.k8s.io/secret-"+part])
		return os.Expand(template, func(token string) string {
			if key, ok := strings.CutPrefix(token, "pvc.annotations['"); ok {
				return claim.Annotations[strings.TrimSuffix(key, "']")]
			}
			return map[string]string{"pv.name": pv.Name, "pvc.name": claim.Name, "pvc.namespace": claim.Namespace}[token]
		})
	}
	secret := corev1.SecretReference{Name: parameter("name"), Namespace: parameter("namespace")}
	if secret.Name == "" {
		return nil
	}
	return &secret
}
