package volume

import (
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	storagev1 "k8s.io/api/storage/v1"
)

const (
	// storageIDLabel has one value on all the classes that lead to one storage, on any cluster.
	storageIDLabel         = "ramendr.openshift.io/storageid"
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
)

// chooseClasses says with which classes the volume can be replicated here.
func (w *world) chooseClasses(v *Volume) {
	pv := v.PV
	if pv == nil && v.Wanted != nil {
		pv = v.Wanted.PV
	}
	if pv != nil {
		class := find(w.storageClasses, func(class *storagev1.StorageClass) bool { return class.Name == pv.Spec.StorageClassName })
		if v.storageClass = class; pv.Spec.CSI != nil {
			v.SnapshotClass = w.snapshotClass(pv.Spec.CSI.Driver)
			w.chooseMirrorClass(v, pv)
		}
		if class != nil && pv.Spec.CSI != nil && w.group.Spec.Sync != nil {
			v.StorageID = class.Labels[storageIDLabel]
		}
		v.Expandable = class != nil && class.AllowVolumeExpansion != nil && *class.AllowVolumeExpansion
		if !pvc.Clones(class, pv) {
			v.SnapshotClass = "" // Nothing would provision a clone.
		}
	}
}

// FirstNode says where the first mover of an unbound waiting volume must run, so that
// volumes which shared a node can be mounted together again. The first of them goes
// anywhere, and the others are not ready before it has.
func (s Set) FirstNode(v *Volume) (node string, ready bool) {
	if v.PV != nil || v.Wanted.Node == "" {
		return "", true
	}
	var leader *Volume
	for _, other := range s.Volumes {
		if other.Wanted == nil || other.Wanted.Node != v.Wanted.Node || other.Claim == nil {
			continue
		}
		if node := other.Claim.Annotations[selectedNodeAnnotation]; node != "" {
			return node, true
		}
		if leader == nil && (other.PV == nil || other.unchecked()) {
			leader = other
		}
	}
	return "", leader == v
}
