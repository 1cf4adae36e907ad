package app

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// VolumeType is a type of volume that has no CSI driver.
type VolumeType int

// The types that the lab's node mounts.
const (
	Local VolumeType = iota
	HostPath
	NFS
)

// HandMade is a free PV of 1Gi that leads to a directory.
func HandMade(name, class string, source VolumeType, dir string) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Capacity: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
	}}
	switch source {
	case Local:
		pv.Spec.Local = &corev1.LocalVolumeSource{Path: dir}
		// Kubernetes asks for an affinity, and each site has one node.
		pv.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpExists}},
		}}}}
	case HostPath:
		pv.Spec.HostPath = &corev1.HostPathVolumeSource{Path: dir}
	case NFS:
		pv.Spec.NFS = &corev1.NFSVolumeSource{Server: "localhost", Path: dir}
	}
	return pv
}

// Pool is a StorageClass of hand-made volumes, which the scheduler binds.
func Pool(name string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: "kubernetes.io/no-provisioner",
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}
