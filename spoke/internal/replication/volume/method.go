package volume

import (
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// method is what differs between the ways in which a volume reaches the peer: mirrorVolume, moverVolume
// and sharedVolume. The functions that return a Decision are settled once their job is done.
type method interface {
	// supported blocks if this cluster can't replicate the volume in this way.
	supported(Goal) Decision
	// serve makes the volume writable, once its PVC is bound.
	serve(Goal) Decision
	// drain stops writes to the volume, so that the final recovery point has them all.
	drain(Goal) Decision
	// standBy turns a volume that was primary here into a standby's copy, and parks it.
	standBy(Goal) Decision
	// obstacle is what must be done or resolved before any volume of the group is restored.
	obstacle(Goal) Decision
	// restore writes the content of the wanted recovery point to the volume.
	restore(Goal) Decision
	// promote gives the restored volume to the application.
	promote(Goal) Decision
	// release ends the volume's protection.
	release(Goal) Decision

	// record is the volume's entry in a recovery point, and notReadyForPoint says why it can't have one yet.
	record() recoverypoint.Volume
	notReadyForPoint() conditions.Condition

	// The rest is asked only of a protected volume. The exported functions of the same names explain these.
	hasOldWrites(Goal) bool
	needsSalvage(Goal) bool
	salvageable() bool
	// promotedBy reports whether the goal's promotion has given the volume to the application.
	promotedBy(Goal) bool
}

func (v *Volume) as(name dr.Method) method {
	switch name {
	case dr.MethodMover:
		return moverVolume{v}
	case dr.MethodShared:
		return sharedVolume{storageVolume{v}}
	default:
		return mirrorVolume{storageVolume{v}}
	}
}

// storageMethod is the method of the volumes that the mover does not replicate.
func (g Goal) storageMethod() dr.Method {
	if g.Shared {
		return dr.MethodShared
	}
	return dr.MethodStorage
}

// method returns the mover for a volume of the mover's, and otherwise the named method.
func (v *Volume) method(otherwise dr.Method) method {
	if v.ByMover() {
		return v.as(dr.MethodMover)
	}
	return v.as(otherwise)
}

// Next decides what to do for the volume.
func (v *Volume) Next(goal Goal) Decision {
	switch step, m := goal.Order.Step, v.method(goal.storageMethod()); {
	case step == dr.StepRelease:
		return m.release(goal)
	case goal.Deleting:
		return v.removeFinalizers()
	case step == dr.StepSurvey:
		return v.checkRival(goal)
	case step == dr.StepStandby:
		return m.standBy(goal)
	case step == dr.StepPromote:
		return v.promoteWanted(goal)
	case !v.Member(goal):
		return v.depart(goal, m)
	case step == dr.StepKeep:
		return v.keep(goal, m)
	case step == dr.StepDrain:
		return first(goal, v.checkDisplaced, v.protect, m.drain)
	default:
		return first(goal, v.checkDisplaced, v.protect, func(goal Goal) Decision { return v.stayPrimary(goal, m) })
	}
}

// promoteWanted goes by the method in the recovery point, not the one that the PV last had here.
func (v *Volume) promoteWanted(goal Goal) Decision {
	switch {
	case v.Wanted == nil && goal.Order.Saved != nil && v.ByMover():
		return moverVolume{v}.leaveOut(goal)
	case v.Wanted == nil:
		return Decision{}
	case v.Wanted.Method == dr.MethodMover:
		return v.as(dr.MethodMover).promote(goal)
	default:
		return v.as(goal.storageMethod()).promote(goal)
	}
}

// Obstacle says why the volume can't be restored yet. No volume of a recovery point is
// touched while one has an obstacle.
func (v *Volume) Obstacle(goal Goal) Decision { return v.method(goal.storageMethod()).obstacle(goal) }

// Restore makes a standby's volume hold what Wanted has. Call it only once no volume
// of the group has writes left to salvage.
func (v *Volume) Restore(goal Goal) Decision { return v.method(goal.storageMethod()).restore(goal) }

// HasOldWrites reports whether the volume still holds, or is being cleaned of, writes
// from a time when it was primary here. Its content is then not that of the recovery point.
func (v *Volume) HasOldWrites(goal Goal) bool {
	return v.Protected() && v.method(goal.storageMethod()).hasOldWrites(goal)
}

// NeedsSalvage reports whether the volume may hold writes that no recovery point has, and that a mover can save.
func (v *Volume) NeedsSalvage(goal Goal) bool {
	return v.Protected() && v.method(goal.storageMethod()).needsSalvage(goal)
}

// Superseded reports whether the volume is an old copy, which nothing may write to any more:
// it was primary here, and the order neither serves it nor has restored it.
func (v *Volume) Superseded(goal Goal) bool {
	step := goal.Order.Step
	return v.Protected() && !v.Annotations.Parked && (step == dr.StepStandby || step == dr.StepPromote && !v.method(goal.storageMethod()).promotedBy(goal))
}

// Salvageable reports whether the volume belongs in a salvaged recovery point: it is as the
// application left it, and has not been overwritten.
func (v *Volume) Salvageable() bool {
	return v.Protected() && v.method(v.Annotations.Method).salvageable()
}

// Recorded is the volume's entry in a recovery point, without the data that a mover uploads.
func (v *Volume) Recorded() recoverypoint.Volume { return v.method(v.Annotations.Method).record() }

// NotReadyForPoint says why a recovery point can't include the volume yet.
func (v *Volume) NotReadyForPoint() conditions.Condition {
	return v.method(v.Annotations.Method).notReadyForPoint()
}
