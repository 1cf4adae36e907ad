package volume

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/binding"
)

const (
	// storageIDLabel has one value on the StorageClasses of clusters that share a storage.
	storageIDLabel         = "ramendr.openshift.io/storageid"
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
)

// chooseClasses says with which classes the volume can be replicated here.
func (w *world) chooseClasses(v *Volume) {
	pv := v.PV
	if pv == nil && v.Wanted != nil {
		pv = v.Wanted.PV
	}
	if pv != nil && pv.Spec.CSI != nil {
		v.ReplicationClass, v.SnapshotClass = w.replicationClass(pv), w.snapshotClass(pv.Spec.CSI.Driver)
	}
	if pv != nil {
		class := find(w.storageClasses, func(class *storagev1.StorageClass) bool { return class.Name == pv.Spec.StorageClassName })
		if class != nil && pv.Spec.CSI != nil && w.group.Spec.Sync != nil {
			v.StorageID = class.Labels[storageIDLabel]
		}
		v.Expandable = class != nil && class.AllowVolumeExpansion != nil && *class.AllowVolumeExpansion
		if !binding.Clones(class, pv) {
			v.SnapshotClass = "" // Nothing would provision a clone.
		}
	}
}

// replicationClass picks the first matching class by name, so the choice is stable.
func (w *world) replicationClass(pv *corev1.PersistentVolume) string {
	async, best := w.group.Spec.Async, ""
	for _, class := range w.classes {
		if class.Spec.Provisioner == pv.Spec.CSI.Driver &&
			dr.Interval(class.Spec.Parameters["schedulingInterval"]).Duration() == async.SchedulingInterval.Duration() &&
			matches(&async.ReplicationClassSelector, class.Labels) && (best == "" || class.Name < best) {
			best = class.Name
		}
	}
	return best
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
