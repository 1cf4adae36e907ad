package storage

import (
	"fmt"
	"path"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The labels that say which storage a class leads to, and which two classes are the ends of a mirror.
const (
	StorageIDLabel     = "ramendr.openshift.io/storageid"
	ReplicationIDLabel = "ramendr.openshift.io/replicationid"
)

const (
	clusterIDParameter = "clusterID"
	secretNamespace    = "lab-storage"
)

// MirroredClass is a StorageClass of the mirroring driver. As with Ceph, the driver may serve several storage clusters,
// each with its own ID and secrets. Only the one that has its site's name is peered with the other site.
func MirroredClass(name, clusterID string) *storagev1.StorageClass {
	class := &storagev1.StorageClass{
		ObjectMeta:           metav1.ObjectMeta{Name: name, Labels: map[string]string{StorageIDLabel: clusterID}},
		Provisioner:          MirroredProvisioner,
		VolumeBindingMode:    new(storagev1.VolumeBindingImmediate),
		AllowVolumeExpansion: new(true),
		Parameters:           map[string]string{clusterIDParameter: clusterID},
	}
	for _, call := range []string{"node-stage", "controller-expand"} {
		class.Parameters[secretParameter(call, "name")] = clusterID + "-" + call
		class.Parameters[secretParameter(call, "namespace")] = secretNamespace
	}
	return class
}

// ReplicationClass is the class that mirrors at the given interval, such as "10s". It has no labels, so it serves any site.
func ReplicationClass(interval string) *replicationv1.VolumeReplicationClass {
	return &replicationv1.VolumeReplicationClass{
		ObjectMeta: metav1.ObjectMeta{Name: "mirrored-" + interval},
		Spec: replicationv1.VolumeReplicationClassSpec{
			Provisioner: MirroredProvisioner,
			Parameters:  map[string]string{intervalParameter: interval},
		},
	}
}

// LabelledReplicationClass is a ReplicationClass for the volumes of one storage cluster.
func LabelledReplicationClass(clusterID, interval string) *replicationv1.VolumeReplicationClass {
	class := ReplicationClass(interval)
	class.Labels = map[string]string{StorageIDLabel: clusterID, ReplicationIDLabel: "lab"}
	return class
}

func secretParameter(call, part string) string {
	return "csi.storage.k8s.io/" + call + "-secret-" + part
}

// onStorageOf gives a volume the handle, cluster ID and secrets of the class's storage cluster, if the class names one.
func onStorageOf(class *storagev1.StorageClass, source *corev1.CSIPersistentVolumeSource) *corev1.CSIPersistentVolumeSource {
	source = source.DeepCopy()
	clusterID := class.Parameters[clusterIDParameter]
	if clusterID == "" {
		return source
	}
	secret := func(call string) *corev1.SecretReference {
		return &corev1.SecretReference{Name: class.Parameters[secretParameter(call, "name")], Namespace: class.Parameters[secretParameter(call, "namespace")]}
	}
	source.VolumeHandle, source.VolumeAttributes = handleOn(clusterID, source.VolumeHandle), map[string]string{clusterIDParameter: clusterID}
	source.NodeStageSecretRef, source.ControllerExpandSecretRef = secret("node-stage"), secret("controller-expand")
	return source
}

// handleOn is the handle of a volume's copy on a storage cluster. The disk goes by the last element alone.
func handleOn(clusterID, handle string) string { return path.Join(clusterID, path.Base(handle)) }

// checkSite refuses a PV that still names another site's storage.
func checkSite(pv *corev1.PersistentVolume, class *storagev1.StorageClass) error {
	if local := onStorageOf(class, pv.Spec.CSI); !equality.Semantic.DeepEqual(local, pv.Spec.CSI) {
		return fmt.Errorf("PersistentVolume %s has the handle, cluster ID or secrets of another storage cluster than %s: %s",
			pv.Name, class.Parameters[clusterIDParameter], pv.Spec.CSI)
	}
	return nil
}
