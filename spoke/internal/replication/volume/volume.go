// Package volume brings one volume at a time to the state that an order asks for. Observer.Observe reads
// the cluster, Volume.Next decides without I/O, and Volume.Apply makes one write. A volume reaches the
// peer by a storage mirror, by the mover, or on shared storage: see the interface method.
package volume

import (
	"cmp"
	"slices"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Volume is one PersistentVolume of the application, with the objects and facts that belong to it.
type Volume struct {
	// Namespace and Name are those of the application's PVC.
	Namespace, Name string
	// PV is nil while the volume has yet to be restored.
	PV *corev1.PersistentVolume
	// Annotations are what the agent has stored on the PV. They are zero until it is protected.
	Annotations Annotations
	// Claim is the PVC that points at the PV, under whatever name.
	Claim *corev1.PersistentVolumeClaim
	// Selected means that Claim is the application's and matches the selector.
	Selected bool
	// Displaced means that another PVC has taken the application's name.
	Displaced bool
	// Rival names another group that has the better right to the volume, and says how to resolve that.
	Rival string
	// inheritedPolicy is the PV's own reclaim policy, as an earlier lineage stored it.
	inheritedPolicy corev1.PersistentVolumeReclaimPolicy

	// Replication drives its mirror. For a volume in a mirror group it is the group's: see mirrorGroup.view.
	Replication *replicationv1.VolumeReplication
	// group is the mirror group that its annotations or the wanted point name, and groupClass the class that can mirror that.
	group      *mirrorGroup
	groupClass *replicationv1.VolumeGroupReplicationClass
	// groupToJoin is the group in which its mirror would begin.
	groupToJoin recoverypoint.MirrorGroup
	// ungrouped says why it is in no group although the spec asks for that.
	ungrouped conditions.Condition
	// ReplicationClass is the class that can mirror the volume, if any.
	ReplicationClass string
	replicationID    string
	// mirrorInterval is that of the class with which its mirror was made, if that class exists.
	mirrorInterval time.Duration
	// slowMirror means that this is longer than the policy's.
	slowMirror bool
	// unpaired means that the volume is mirrored, and that its class has no counterpart on the peer.
	unpaired bool
	// storageClass is this cluster's class of the name that the PV gives, if there is one.
	storageClass *storagev1.StorageClass

	// StorageID names the storage behind its StorageClass, if the class has that label.
	StorageID string
	// privileged means that the movers of its namespace run as root.
	privileged bool
	// SnapshotClass is the class that can snapshot it, if any.
	SnapshotClass string
	// Storage is where a waiting volume that has no PV yet is to come from, and NoStorage why there is no such place.
	Storage    pvc.Choice
	NoStorage  error
	Expandable bool
	// AmbiguousNode means that the PV does not say which node's directory it is.
	AmbiguousNode bool

	// Use says which pods use Claim, and Attached that a node still has the PV attached.
	Use
	Attached bool

	// DeletedPVC is the application's PVC after the PV was taken from it. A finalizer keeps it
	// terminating, so that no pod starts on it and GitOps can't replace it by a blank one.
	DeletedPVC *corev1.PersistentVolumeClaim
	// PodsUsingDeletedPVC lists the pods that still reference DeletedPVC.
	PodsUsingDeletedPVC []string
	// waiting means that the agent had Claim provisioned to receive recovery points.
	waiting bool
	// Surplus means that a newer mover volume has the same name.
	Surplus bool
	// Crowded means that the group selects more than MaxPVCs.
	Crowded bool
	// Stranded means that the wanted volume's workload can't run where the PV can be mounted.
	Stranded bool
	// Restored is what a mover has finished writing to Claim, if anything.
	Restored *Replica

	// Wanted is this volume's entry in the recovery point that is being restored.
	Wanted *recoverypoint.Volume
}

// Goal is what an order asks of every volume.
type Goal struct {
	// Shared means that the clusters share their storage.
	Shared bool
	Order  dr.Order
	Role   dr.ReplicationState
	Action dr.Action
	// Deleting means that the group is being deleted without having been released.
	Deleting bool
	// Unrecorded means that the newest recovery point lists none of the departed volumes.
	Unrecorded bool
	// Announced means that the newest recovery point says that a mirror group is about to change.
	Announced bool
	// Salvaged means that the content of this former primary's volumes has been saved in a recovery point.
	Salvaged bool
	// CopyRemains means that a former primary still has workloads, which would put a blank PVC in place of one that goes.
	CopyRemains bool
	// CopyKept means that those are left for the user to delete. Their PVCs stay too, and do not keep the standby from following.
	CopyKept bool
	// KeepNewPVCs means that a rollback leaves the volumes that its point does not have to the application.
	KeepNewPVCs bool
	// Overflow is the namespace for a volume's second PVC, once a quota in the application's namespace has refused an object.
	Overflow string
	// Point is the newest recovery point that a standby has seen, or the one under restore.
	// Searching means that the standby has yet to hear from the stores.
	Point     *recoverypoint.Record
	Searching bool
	Now       time.Time
}

// Protected reports whether the volume belongs to the order's lineage.
func (v *Volume) Protected() bool { return v.Annotations.Lineage != "" }

// ByMover reports whether the mover replicates the volume, or is about to restore it.
func (v *Volume) ByMover() bool {
	if v.Protected() {
		return v.Annotations.Method == dr.MethodMover
	}
	return v.waiting || (v.Wanted != nil && v.Wanted.Method == dr.MethodMover)
}

// Mirrored reports whether a VolumeReplication drives the volume, or is to.
func (v *Volume) Mirrored() bool {
	if v.Protected() || v.Wanted == nil {
		return v.Annotations.Method == dr.MethodStorage
	}
	return v.Wanted.Method == dr.MethodStorage
}

// Key names the application's PVC.
func (v *Volume) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: v.Namespace, Name: v.Name}
}

// Departed reports whether the application has deleted or deselected the PVC.
func (v *Volume) Departed(goal Goal) bool {
	return v.Protected() && !v.Annotations.Parked && !v.claimed() && !v.reinstating(goal)
}

// claimed is false for a deleted PVC that only its mirror group still holds.
func (v *Volume) claimed() bool {
	return v.Selected && (v.group == nil || !v.terminating() || len(v.Users) > 0)
}

// Member reports whether the volume belongs in the next recovery point. Until the hub has
// confirmed that a volume departed, a failover or relocation still includes it.
func (v *Volume) Member(goal Goal) bool {
	switch {
	case !v.Protected() || v.Annotations.Parked:
		return v.Selected
	case !v.Departed(goal):
		return !v.awaitsAnnouncement(goal) || goal.Order.Step == dr.StepDrain || v.reinstating(goal)
	default:
		// A point has all of a mirror group, since promoting it with fewer volumes would change it.
		return !v.confirmed(goal.Order) && (goal.Order.Step != dr.StepServe || v.labelled() && !v.Displaced)
	}
}

// Mountable reports whether a new pod could mount the volume.
func (v *Volume) Mountable() bool { return v.Claim != nil && !v.terminating() }

// Aside reports whether the PV is bound to a PVC that the agent made for itself, which no workload mounts.
func (v *Volume) Aside() bool { return v.Claim != nil && IsAgentClaim(v.Claim) && !v.terminating() }

func (v *Volume) confirmed(order dr.Order) bool {
	return v.Annotations.Leaving || slices.Contains(order.ConfirmedDepartures, v.PV.UID)
}

// reinstating reports whether the PVC is deleted and is to be put back. GitOps tools poll, so one may
// still prune the PVC for a relocation that has since been withdrawn.
func (v *Volume) reinstating(goal Goal) bool {
	return v.mayBePruned(goal) && (v.Claim == nil || v.terminating())
}

// mayBePruned reports whether a deletion of the PVC falls in the time in which such a late prune can come.
func (v *Volume) mayBePruned(goal Goal) bool {
	when := goal.Now
	if v.terminating() {
		when = v.Claim.DeletionTimestamp.Time
	}
	return v.Annotations.Reinstate || when.Before(v.Annotations.ReinstateUntil)
}

func (v *Volume) terminating() bool { return v.Claim != nil && v.Claim.DeletionTimestamp != nil }

func (v *Volume) claimHasFinalizer() bool {
	return v.Claim != nil && slices.Contains(v.Claim.Finalizers, Finalizer)
}

// asideName is the name of the PVC that the agent makes for itself. No workload
// mounts it, and no GitOps tool prunes it.
func (v *Volume) asideName(lineage string) string {
	return names.Derive(validation.DNS1123LabelMaxLength, "lifeboat", v.Name, cmp.Or(v.pvName(), lineage))
}
