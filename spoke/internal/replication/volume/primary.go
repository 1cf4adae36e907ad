package volume

import (
	"cmp"
	"slices"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// reinstateWindow outlasts a GitOps tool that polls: after a relocation is
// withdrawn, it may still prune the PVC for the decision that was cleared.
const reinstateWindow = 10 * time.Minute

// failureGrace is how long a failed call to the storage counts as waiting. csi-addons tries
// again, and on Ceph a promotion can come before the driver has taken in the restored PV.
const failureGrace = time.Minute

func (v *Volume) unrivalled(Goal) Decision {
	if v.Rival != "" {
		return v.block(dr.ReasonPVCConflict, "it belongs to %s", v.Rival)
	}
	return Decision{}
}

func (v *Volume) uncrowded(Goal) Decision {
	if v.Crowded {
		return v.block(dr.ReasonTooManyPVCs, "spec.pvcSelector matches more than %d PVCs, which is the limit: split the application", dr.MaxPVCs)
	}
	return Decision{}
}

// unambiguous refuses to guess which of two volumes of one name an action should take.
func (v *Volume) unambiguous(goal Goal) Decision {
	if !v.Displaced || goal.Order.Step == dr.StepServe {
		return Decision{}
	}
	return v.block(dr.ReasonPVCConflict, "it was deleted and made anew as the action began, and PersistentVolume %s holds its earlier "+
		"data: withdraw the action, after setting %s=true on that PV if you want to keep it", v.PV.Name, parkedAnnotation)
}

// guard retains the PV before it holds the PVC, so the data is safe first.
func (v *Volume) guard(goal Goal) Decision {
	if !v.Selected {
		return Decision{}
	}
	marks := v.Annotations
	if !v.Protected() {
		if decision := first(goal, v.uncrowded, v.unrivalled, v.movable); !decision.Settled() {
			return decision
		}
		deferred := deferredPolicyOf(v.PV)
		marks = Annotations{
			Lineage: goal.Order.Lineage, Method: dr.MethodMover, ReinstateUntil: deferred.After,
			ReclaimPolicy: cmp.Or(v.inherited, deferred.Policy, corev1.PersistentVolumeReclaimRetain),
		}
	}
	retained := v.PV.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
	if !retained {
		marks.ReclaimPolicy = v.PV.Spec.PersistentVolumeReclaimPolicy
	}
	// A mirror that has begun is never given up, and none begins in the middle of an action.
	if goal.Shared {
		marks.Method = dr.MethodShared
	} else if v.ReplicationClass != "" && (!v.Protected() || goal.Order.Step == dr.StepServe) {
		marks.Method = dr.MethodStorage
	}
	if v.RunAs != nil && marks.Method == dr.MethodMover {
		marks.RunAs, marks.Node, marks.Scheduling = *v.RunAs, v.Node, v.Scheduling
	}
	marks.Claim, marks.Parked, marks.Replica = portableClaim(v.Claim), false, nil
	loose := !slices.Contains(v.PV.Finalizers, Finalizer) && v.PV.DeletionTimestamp == nil
	if loose || !retained || !sameMarks(marks, v.Annotations) {
		return mark(marks)
	}
	if !v.claimGuarded() && !v.terminating() {
		return do(GuardClaim)
	}
	return Decision{}
}

// movable refuses what neither the storage nor the mover can replicate.
func (v *Volume) movable(goal Goal) Decision {
	if goal.Shared || v.ReplicationClass != "" {
		return v.supported(goal)
	}
	if reason := Unmovable(v.Claim, v.SnapshotClass); reason != "" {
		return v.block(dr.ReasonUnsupportedPVC, "%s, or a VolumeReplicationClass with a counterpart on the peer", reason)
	}
	return Decision{}
}

// Unmovable says why a mover can't read the claim, and what it needs. It is empty if one can.
func Unmovable(claim *corev1.PersistentVolumeClaim, snapshotClass string) string {
	switch {
	case claim.Spec.VolumeMode != nil && *claim.Spec.VolumeMode == corev1.PersistentVolumeBlock:
		return "the mover does not read volumeMode Block: it needs volumeMode Filesystem"
	case slices.Contains(claim.Spec.AccessModes, corev1.ReadWriteOncePod) && snapshotClass == "":
		return "no mover can mount a ReadWriteOncePod volume beside its pod: it needs a VolumeSnapshotClass for its driver"
	default:
		return ""
	}
}

func (v *Volume) supported(goal Goal) Decision {
	switch {
	case goal.Shared && v.StorageID == "":
		return v.block(dr.ReasonUnsupportedPVC, "a synchronous policy needs CSI storage that the clusters share: label its StorageClass "+
			"on each with %s and the same value, or use a policy with an interval", storageIDLabel)
	case goal.Shared && v.Wanted != nil && v.Wanted.StorageID != v.StorageID:
		return v.block(dr.ReasonUnsupportedPVC, "it is on storage %q, and its StorageClass here has %s=%s", v.Wanted.StorageID, storageIDLabel, v.StorageID)
	case !goal.Shared && v.ReplicationClass == "":
		return v.block(dr.ReasonUnsupportedPVC, "no VolumeReplicationClass matches its StorageClass here, by provisioner and %s, the peer's "+
			"%s, and the policy's interval and replicationClassSelector: create what is missing", storageIDLabel, replicationIDLabel)
	default:
		return Decision{}
	}
}

func (v *Volume) serve(goal Goal) Decision {
	switch {
	case v.Annotations.Reinstate && goal.Order.Step == dr.StepServe:
		marks := v.Annotations
		marks.Reinstate, marks.ReinstateUntil = false, goal.Now.Add(reinstateWindow)
		return mark(marks)
	case v.reinstating(goal) && v.Displaced:
		// Too late to put it back. Its data stays for a person to look at.
		return v.park(goal)
	case v.reinstating(goal) && len(v.Users) == 0:
		return first(goal, v.idle, v.bindAsApplication)
	case v.Claim == nil || (v.terminating() && v.Replication == nil && goal.Order.Step == dr.StepHold):
		return Decision{}
	case v.terminating() && len(v.Users) == 0 && goal.Order.Step == dr.StepServe:
		return v.dropClaim(DropClaim)
	case v.mirrorIs(replicationv1.Secondary):
		return v.block(dr.ReasonVolumeNotWhole, "its VolumeReplication %s is secondary, and promoting it could expose stale data: "+
			"if this cluster has the newest data, set its replicationState to primary", v.Replication.Name)
	default:
		return first(goal, v.bound, v.promoteMirror, v.notePeerHandle)
	}
}

// keep makes the volume usable again as it is, under the application's name.
func (v *Volume) keep(goal Goal) Decision {
	if !v.Protected() || v.Annotations.Parked {
		return Decision{} // Serving takes these up, and none was stopped.
	}
	if goal.Action == dr.ActionRelocate && !v.Annotations.Reinstate {
		marks := v.Annotations
		marks.Reinstate = true
		return mark(marks)
	}
	if v.mirrorIs(replicationv1.Secondary) && v.reportsSync() {
		marks := v.Annotations
		marks.PromotedAt = slices.MaxFunc([]time.Time{goal.Now.Truncate(time.Second), v.Replication.Status.LastSyncTime.Add(time.Second)}, time.Time.Compare)
		return mark(marks)
	}
	if v.Displaced {
		return Decision{}
	}
	if v.Claim != nil && ours(v.Claim) && v.Moving {
		return v.idle(goal)
	}
	return first(goal, v.bindAsApplication, v.promoteMirror)
}

// depart ends a departed volume's protection, once the hub has confirmed that this
// cluster is still primary and no point needs the volume.
func (v *Volume) depart(goal Goal) Decision {
	switch {
	case !v.Departed(goal):
		return Decision{}
	case v.confirmed(goal) && goal.Unrecorded:
		return v.release(goal)
	case v.terminating() && len(v.Users) == 0:
		return v.dropClaim(DropClaim)
	default:
		return Decision{}
	}
}

func (v *Volume) promoteMirror(goal Goal) Decision {
	switch {
	case v.Replication != nil && v.Replication.Labels[LineageLabel] == "" && (!v.Mirrored() || !v.leftByRamen()):
		return v.block(dr.ReasonPVCConflict, "VolumeReplication %s is not Lifeboat's: end the protection that made it", v.Replication.Name)
	case !v.Mirrored():
		return Decision{}
	case v.Annotations.Resync != nil:
		return v.block(dr.ReasonVolumeNotWhole, "its resync is not known to have finished, so it may be half-copied: fail over to a cluster with a whole copy")
	case v.Replication != nil && v.Replication.DeletionTimestamp != nil:
		return v.wait(dr.ReasonPromoting, "its VolumeReplication is being deleted")
	case !v.mirrorIs(replicationv1.Primary) || v.Replication.Labels[LineageLabel] != goal.Order.Lineage:
		return v.orderMirror(goal, PromoteMirror)
	default:
		return v.awaitMirror(goal, mirrorPromoted, dr.ReasonPromoting, "the storage is promoting it")
	}
}

// leftByRamen reports whether the mirror is a primary one of Ramen's that no group
// owns any longer. A volume can have only one, and deleting it would end the mirror.
func (v *Volume) leftByRamen() bool {
	return v.Replication.Labels[ramenOwnerLabel] != "" && len(v.Replication.OwnerReferences) == 0 &&
		v.Replication.Spec.ReplicationState == replicationv1.Primary
}

func (v *Volume) orderMirror(goal Goal, move Move) Decision {
	if decision := v.supported(goal); v.Replication == nil && !decision.Settled() {
		return decision
	}
	return do(move)
}

func (v *Volume) awaitMirror(goal Goal, wanted mirrorState, reason dr.Reason, message string) Decision {
	state := stateOf(v.Replication)
	if state == wanted {
		return Decision{}
	}
	if state != mirrorFailed && state != mirrorResyncFailed {
		return v.wait(reason, "%s", message)
	}
	status := v.Replication.Status
	decision := v.wait(reason, "%s (VolumeReplication %s says: %s)", message, v.Replication.Name, status.Message)
	if state == mirrorResyncFailed {
		return decision
	}
	failedAt := meta.FindStatusCondition(status.Conditions, replicationv1.ConditionCompleted).LastTransitionTime
	if decision.Recheck = failedAt.Add(failureGrace).Sub(goal.Now); decision.Recheck > 0 {
		return decision
	}
	return v.block(dr.ReasonStorageFailed, "the storage reports a failure (%s): see VolumeReplication %s", status.Message, v.Replication.Name)
}
