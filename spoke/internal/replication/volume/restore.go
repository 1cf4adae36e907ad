package volume

import (
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// HasOldWrites reports whether the volume still holds, or is being cleaned of, writes
// from a time when it was primary here. Such a mirror is not the recovery point.
func (v *Volume) HasOldWrites(goal Goal) bool {
	if !v.Protected() {
		return false
	}
	if v.ByMover() {
		return !v.Annotations.Parked && !v.restored(goal)
	}
	if v.Annotations.Parked {
		return !v.cleanUp().Settled()
	}
	return v.Annotations.RestoredFrom != goal.Order.Live.Epoch
}

// Superseded reports whether the volume is an old copy, which nothing may write to any more:
// it was primary here, and the order neither serves it nor has restored it.
func (v *Volume) Superseded(goal Goal) bool {
	switch step := goal.Order.Step; {
	case !v.Protected() || v.Annotations.Parked:
		return false
	case step != dr.StepPromote:
		return step == dr.StepStandby
	case v.ByMover():
		return v.Annotations.Unwritten != goal.Order.Epoch
	default:
		return v.Annotations.RestoredFrom != goal.Order.Live.Epoch
	}
}

// Obstacle says why the volume can't be restored yet. No volume of a point is
// touched while one has an obstacle.
func (v *Volume) Obstacle(goal Goal) Decision {
	if v.ByMover() {
		return v.moverObstacle(goal)
	}
	if v.HasOldWrites(goal) && !v.vouchedFor(goal) {
		decision := v.standBy(goal)
		switch source := goal.Order.Live.Cluster; {
		case v.Annotations.Parked || goal.Shared || decision.Move != "" || decision.Condition.Reason == string(dr.ReasonDemoting):
			return decision
		case v.Annotations.Resync != nil || v.discarding():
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
	case v.Displaced || (!v.Protected() && v.Claim != nil) || (v.Annotations.Parked && v.Claim != nil):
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
	if goal.Action != dr.ActionFailover || goal.Order.Point == "" || v.Annotations.Parked || v.Annotations.Resync != nil || goal.Shared {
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
	return have.VolumeHandle == want.VolumeHandle || v.Protected() && have.VolumeHandle == v.Wanted.PeerHandle
}

func (v *Volume) restore(goal Goal) Decision {
	if v.Wanted == nil {
		return Decision{}
	}
	if v.Wanted.Method == dr.MethodMover {
		return v.handOver(goal)
	}
	marks := Annotations{
		Lineage: goal.Order.Lineage, Method: v.Wanted.Method, Claim: v.Wanted.Claim,
		ReclaimPolicy: v.Wanted.PV.Spec.PersistentVolumeReclaimPolicy, RestoredFrom: goal.Order.Live.Epoch,
		PromotedAt: goal.Now.Truncate(time.Second), Reinstate: v.mayBePruned(goal),
	}
	switch {
	case v.PV == nil:
		return Decision{Move: CreatePV, Annotations: marks}
	case v.Annotations.Parked || v.Annotations.RestoredFrom != marks.RestoredFrom:
		return mark(marks)
	default:
		return first(goal, v.bindAsApplication, v.promoteMirror)
	}
}
