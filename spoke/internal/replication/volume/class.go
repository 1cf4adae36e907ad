package volume

import (
	storagev1 "k8s.io/api/storage/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

const (
	// storageIDLabel has one value on all the classes that lead to one storage, on any cluster.
	storageIDLabel         = "ramendr.openshift.io/storageid"
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
)

// chooseClasses says with which classes the volume can be replicated here.
func (all *objects) chooseClasses(v *Volume) {
	pv := v.PV
	if pv == nil && v.Wanted != nil {
		pv = v.Wanted.PV
	}
	if pv != nil {
		class := find(all.storageClasses, func(class *storagev1.StorageClass) bool { return class.Name == pv.Spec.StorageClassName })
		if v.storageClass = class; pv.Spec.CSI != nil {
			v.SnapshotClass = all.snapshotClass(pv.Spec.CSI.Driver)
			all.chooseMirrorClass(v, pv)
		}
		if class != nil && pv.Spec.CSI != nil && all.group.Spec.Sync != nil {
			v.StorageID = class.Labels[storageIDLabel]
		}
		v.Expandable = class != nil && class.AllowVolumeExpansion != nil && *class.AllowVolumeExpansion
		if !pvc.Clones(class, pv) {
			v.SnapshotClass = "" // Nothing would provision a clone.
		}
	}
}
