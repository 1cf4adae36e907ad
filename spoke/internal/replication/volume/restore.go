package volume

import (
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Leftover reports whether the volume still holds, or is being cleaned of, writes
// from a time when it was primary here. Such a mirror is not the recovery point.
func (v *Volume) Leftover(goal Goal) bool {
	if !v.Guarded() {
		return false
	}
	if v.ByMover() {
		return !v.Marks.Parked && !v.restored(goal)
	}
	if v.Marks.Parked {
		return !v.cleanUp().Settled()
	}
	return v.Marks.RestoredFrom != goal.Order.Live.Epoch
}

// Obstacle says why the volume can't be restored yet. No volume of a point is
// touched while one has an obstacle.
func (v *Volume) Obstacle(goal Goal) Decision {
	if v.ByMover() {
		return v.moverObstacle(goal)
	}
	if v.Leftover(goal) && !v.vouchedFor(goal) {
		decision := v.standBy(goal)
		switch source := goal.Order.Live.Cluster; {
		case v.Marks.Parked || goal.Shared || decision.Move != "" || decision.Reason == dr.ReasonDemoting:
			return decision
		case v.Marks.Resync != nil || v.discarding():
			return v.block(dr.ReasonVolumeNotWhole, "it may be half-copied until %s has reported a sync from after its resync: wait for that, "+
				"or withdraw the action", source)
		default:
			return v.block(dr.ReasonVolumeNotWhole, "it holds superseded writes until it has resynced from %s: withdraw the action to let it. "+
				"If that is gone for good, start on this volume as it is: name a point in spec.recoveryPoint", source)
		}
	}
	switch {
	case v.Wanted == nil:
		return Decision{}
	case v.unfinished(goal.Point):
		return v.block(dr.ReasonVolumeNotWhole, "it stopped following its primary, and does not hold recovery point %s: "+
			"bring a newer point into reach, or withdraw the action", goal.Point.ID)
	case v.Displaced || (!v.Guarded() && v.Claim != nil) || (v.Marks.Parked && v.Claim != nil):
		return v.inTheWay()
	case v.PV != nil && !v.isWantedDisk():
		return v.block(dr.ReasonPVCConflict, "PersistentVolume %s exists and leads to another disk: delete it", v.PV.Name)
	case v.Replication == nil:
		return first(goal, v.unrivalled, v.supported)
	default:
		return v.unrivalled(goal)
	}
}

func (v *Volume) moverObstacle(goal Goal) Decision {
	if !v.restored(goal) {
		if decision := v.retire(goal); !decision.Settled() {
			return decision
		}
	}
	return v.Unobstructed()
}

// Unobstructed blocks if a stranger's PVC has the name that the volume is to get.
func (v *Volume) Unobstructed() Decision {
	if v.Wanted != nil && v.Displaced {
		return v.inTheWay()
	}
	return Decision{}
}

func (v *Volume) inTheWay() Decision {
	return v.block(dr.ReasonPVCConflict, "a PVC that is not part of the recovery point is in the way: save what it holds and delete it")
}

// vouchedFor reports whether a person has accepted a diverged mirror by naming a
// point. One that may be under resync is partial, and nobody can accept that.
func (v *Volume) vouchedFor(goal Goal) bool {
	if goal.Action != dr.ActionFailover || goal.Order.Point == "" || v.Marks.Parked || v.Marks.Resync != nil || goal.Shared {
		return false
	}
	return v.Replication == nil ||
		(!v.Replication.Spec.AutoResync && slices.Contains([]mirrorState{mirrorPromoted, mirrorDemoted, mirrorResyncFailed}, stateOf(v.Replication)))
}

func (v *Volume) isWantedDisk() bool {
	have, want := v.PV.Spec.CSI, v.Wanted.PV.Spec.CSI
	if have == nil || want == nil || have.Driver != want.Driver {
		return false
	}
	// A PV that was restored here before the driver named each side's copy has the peer's handle, which the driver maps.
	return have.VolumeHandle == want.VolumeHandle || v.Guarded() && have.VolumeHandle == v.Wanted.PeerHandle
}

func (v *Volume) restore(goal Goal) Decision {
	if v.Wanted == nil {
		return Decision{}
	}
	if v.Wanted.Method == dr.MethodMover {
		return v.handOver(goal)
	}
	marks := Marks{
		Lineage: goal.Order.Lineage, Method: v.Wanted.Method, Claim: v.Wanted.Claim,
		ReclaimPolicy: v.Wanted.PV.Spec.PersistentVolumeReclaimPolicy, RestoredFrom: goal.Order.Live.Epoch,
		PromotedAt: goal.Now.Truncate(time.Second), Reinstate: v.mayBePruned(goal),
	}
	switch {
	case v.PV == nil:
		return Decision{Move: CreatePV, Marks: marks}
	case v.Marks.Parked || v.Marks.RestoredFrom != marks.RestoredFrom:
		return mark(marks)
	default:
		return first(goal, v.bindAsApplication, v.promoteMirror)
	}
}
