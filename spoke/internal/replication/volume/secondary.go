package volume

import (
	"strings"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func (v *Volume) unused(Goal) Decision {
	switch {
	case len(v.Users) > 0:
		return v.wait(dr.ReasonWaitingForPods, "waiting for pod %s to go", strings.Join(v.Users, ", "))
	case v.Attached:
		return v.wait(dr.ReasonWaitingForPods, "waiting for PersistentVolume %s to be detached", v.PV.Name)
	default:
		return Decision{}
	}
}

// claimable gives the volume a PVC that a new VolumeReplication can name.
func (v *Volume) claimable(goal Goal) Decision {
	if v.Claim == nil || (v.terminating() && v.Replication == nil) {
		return v.bindAside(goal)
	}
	return v.bound(goal)
}

// drain ships the volume's last writes to the peer.
func (v *Volume) drain(goal Goal) Decision {
	if v.ByMover() {
		return v.drainAside(goal)
	}
	if goal.Shared {
		return first(goal, v.unused, v.close)
	}
	if decision := first(goal, v.unused, v.claimable); !decision.Settled() {
		return decision
	}
	if v.mirrorIs(replicationv1.Secondary) {
		return v.awaitMirror(goal, mirrorCaughtUp, dr.ReasonDemoting, "the storage is shipping its last writes")
	}
	if decision := first(goal, v.promoteMirror, v.notePeerHandle); !decision.Settled() {
		return decision
	}
	return do(DemoteMirror)
}

// close keeps new pods off the volume, by deleting its PVC and holding it.
func (v *Volume) close(Goal) Decision {
	switch {
	case v.Claim == nil || v.terminating():
		return Decision{}
	case !v.claimGuarded():
		return do(GuardClaim)
	default:
		return do(DeleteClaim)
	}
}

// standBy brings a volume that was primary here back to being the live primary's mirror.
func (v *Volume) standBy(goal Goal) Decision {
	switch {
	case !v.Protected():
		return Decision{}
	case v.Annotations.Parked && goal.CopyRemains:
		return v.awaitRemoval()
	case v.Annotations.Parked:
		return v.cleanUp()
	case goal.Shared:
		return first(goal, v.unused, v.close, v.park)
	default:
		return first(goal, v.unused, v.claimable, v.resync)
	}
}

// park notes until when a late prune could hit the volume, should it be promoted again.
func (v *Volume) park(goal Goal) Decision {
	marks := v.Annotations
	marks.Parked, marks.Reinstate, marks.ReinstateUntil = true, false, goal.Now.Add(reinstateWindow)
	marks.Resync = nil
	return mark(marks)
}

// cleanUp removes all but the PV, whose backing volume goes on receiving the mirror. It does not wait for
// csi-addons to let a VolumeReplication go: Ceph refuses that for a secondary while its primary is away.
func (v *Volume) cleanUp() Decision {
	switch {
	case v.mirrorIs(replicationv1.Secondary) && v.Replication.Status.State == replicationv1.SecondaryState && v.Replication.DeletionTimestamp == nil:
		return do(DeleteMirror) // Once it is deleted, csi-addons can't put its finalizer back.
	case v.Replication != nil:
		return do(AbandonMirror)
	case v.terminating() && len(v.Users) > 0:
		return v.unused(Goal{})
	case v.terminating():
		return v.dropClaim(EvictClaim)
	case v.claimGuarded():
		return do(DeleteClaim)
	default:
		return Decision{}
	}
}
