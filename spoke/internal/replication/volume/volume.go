// Package volume brings one volume at a time to what an order asks of it. Observe
// gathers the facts, Next decides on them without I/O, and Apply makes one move.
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
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/scheduling"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Volume is a PersistentVolume of the application, with all that hangs on it.
type Volume struct {
	// Namespace and Name are those of the application's PVC.
	Namespace, Name string
	// PV is nil while the volume has yet to be restored.
	PV *corev1.PersistentVolume
	// Annotations are what the agent has noted on the PV. They are zero until it guards it.
	Annotations Annotations
	// Claim is the PVC that points at the PV, under whatever name.
	Claim *corev1.PersistentVolumeClaim
	// Selected means that Claim is the application's and matches the selector.
	Selected bool
	// Displaced means that another PVC has taken the application's name.
	Displaced bool
	// Rival names another group that has the better right to the volume, and the cure.
	Rival string
	// inherited is the PV's own reclaim policy, as an ended lineage noted it.
	inherited corev1.PersistentVolumeReclaimPolicy

	Replication *replicationv1.VolumeReplication
	// ReplicationClass is the class that can mirror the volume, if any.
	ReplicationClass string
	replicationID    string
	// unpaired means that the volume is mirrored, and that its class has no counterpart on the peer.
	unpaired bool
	// storageClass is this cluster's class of the name that the PV gives, if there is one.
	storageClass *storagev1.StorageClass

	// StorageID names the storage behind its StorageClass, if that says.
	StorageID string
	// SnapshotClass is the class that can snapshot it, if any.
	SnapshotClass string
	// Storage is where a waiting volume that has no PV yet is to come from, and NoStorage why there is no such place.
	Storage    pvc.Choice
	NoStorage  error
	Expandable bool
	// AmbiguousNode means that the PV does not say which node's directory it is.
	AmbiguousNode bool

	// Use is that of Claim.
	Use
	Attached bool

	// DeletedPVC is the application's deleted PVC, from which the PV was taken.
	DeletedPVC *corev1.PersistentVolumeClaim
	// PodsUsingDeletedPVC are the pods that still name it.
	PodsUsingDeletedPVC []string
	// waiting means that the agent had Claim provisioned to receive recovery points.
	waiting bool
	// Surplus means that a newer volume of the mover's has the same name.
	Surplus bool
	// Crowded means that the group selects more than MaxPVCs.
	Crowded bool
	// Stranded means that the wanted volume's workload can't run where the PV can be mounted.
	Stranded bool
	// Restored is what a mover has finished writing to Claim, if anything.
	Restored *Replica

	// Wanted is the volume as the point under restore has it.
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
	// Unrecorded means that the newest point has no volume that has departed.
	Unrecorded bool
	// Salvaged means that a point holds what this former primary's volumes do.
	Salvaged bool
	// CopyRemains means that a former primary still has workloads, which would put a blank PVC in place of one that goes.
	CopyRemains bool
	// Overflow is the namespace for a volume's second PVC, once a quota of the application's has refused something.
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
	return v.Protected() && !v.Annotations.Parked && !v.Selected && !v.reinstating(goal)
}

// Member reports whether the volume belongs in the next point. While the hub has
// not confirmed a departure, an action takes the volume along.
func (v *Volume) Member(goal Goal) bool {
	switch {
	case !v.Protected() || v.Annotations.Parked:
		return v.Selected
	case !v.Departed(goal):
		return true
	default:
		return goal.Order.Step != dr.StepServe && !v.confirmed(goal)
	}
}

// Recorded is the volume as a point holds it, but for the mover's data.
func (v *Volume) Recorded() recoverypoint.Volume {
	if v.ByMover() {
		return recoverypoint.Volume{
			Method: dr.MethodMover, Claim: v.Annotations.Claim, RunAs: v.Annotations.RunAs, Node: v.Annotations.Node, Origin: pvc.OriginOf(v.Annotations.Claim, v.PV),
			Zone: scheduling.ZoneOf(v.PV), Scheduling: v.Annotations.Scheduling,
		}
	}
	return recoverypoint.Volume{
		Method: v.Annotations.Method, Claim: v.Annotations.Claim, PV: portablePV(v.PV, v.Annotations.ReclaimPolicy),
		StorageID: v.StorageID, ReplicationID: v.replicationID, PeerHandle: v.Annotations.PeerHandle,
	}
}

// NotReadyForPoint says why a recovery point can't include the volume yet.
func (v *Volume) NotReadyForPoint() conditions.Condition {
	switch {
	case v.Mirrored() && v.LastSync() == nil:
		return v.wait(dr.ReasonWaitingForSync, "waiting for its first sync to the peer").Condition
	case !v.ByMover():
		return conditions.Condition{}
	case !v.Mountable():
		return v.wait(dr.ReasonWaitingForPods, "no mover can mount it while it is being deleted").Condition
	case v.Unreadable() != "":
		return v.wait(dr.ReasonUnsupportedPVC, "%s", v.Unreadable()).Condition
	default:
		return conditions.Condition{}
	}
}

// NeverSynced says so if a mirror has not reached the peer since its promotion. Until it has, the peer's
// status on Ceph may be left from the last relocation, and would be mistaken for the arrival of the last writes.
func (v *Volume) NeverSynced() conditions.Condition {
	if !v.Mirrored() || v.Replication == nil {
		return conditions.Condition{}
	}
	return v.NotReadyForPoint()
}

func (v *Volume) confirmed(goal Goal) bool {
	return slices.Contains(goal.Order.ConfirmedDepartures, v.PV.UID)
}

// reinstating reports whether the PVC's deletion is taken for a late effect of a
// withdrawn relocation.
func (v *Volume) reinstating(goal Goal) bool {
	return v.mayBePruned(goal) && (v.Claim == nil || v.terminating())
}

func (v *Volume) mayBePruned(goal Goal) bool {
	when := goal.Now
	if v.terminating() {
		when = v.Claim.DeletionTimestamp.Time
	}
	return v.Annotations.Reinstate || when.Before(v.Annotations.ReinstateUntil)
}

func (v *Volume) terminating() bool { return v.Claim != nil && v.Claim.DeletionTimestamp != nil }

func (v *Volume) claimGuarded() bool {
	return v.Claim != nil && slices.Contains(v.Claim.Finalizers, Finalizer)
}

// asideName is the name of a claim that the agent makes for itself. No workload
// mounts it, and no GitOps tool prunes it.
func (v *Volume) asideName(lineage string) string {
	return names.Derive(validation.DNS1123LabelMaxLength, "lifeboat", v.Name, cmp.Or(v.pvName(), lineage))
}
