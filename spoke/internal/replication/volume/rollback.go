package volume

import (
	"cmp"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// WithoutHistory blocks for a volume whose earlier content is in no recovery point.
func (v *Volume) WithoutHistory() conditions.Condition {
	if (v.Protected() && !v.ByMover()) || (v.Wanted != nil && v.Wanted.Method != dr.MethodMover) {
		return v.block(dr.ReasonNoHistory, "the storage mirrors or shares it, so no recovery point holds its earlier data: restore a backup instead").Condition
	}
	return conditions.Condition{}
}

// RollbackObstacle says why the wanted content could not be written to the application's own volume, or to a new one.
func (v *Volume) RollbackObstacle() conditions.Condition {
	switch m := (moverVolume{v}); {
	case v.Wanted == nil:
		return conditions.Condition{}
	case v.Wanted.Method != dr.MethodMover:
		return v.WithoutHistory()
	case v.NoStorage != nil:
		return v.block(dr.ReasonUnsupportedPVC, "%v", v.NoStorage).Condition
	default:
		return cmp.Or(m.unfit().Condition, v.Unobstructed().Condition)
	}
}

func (v moverVolume) unfit() Decision {
	if v.Protected() && !v.Annotations.Parked && (v.otherMode() || (v.tooSmall() && !v.Expandable)) {
		return v.block(dr.ReasonUnsupportedPVC, "it is smaller than in the recovery point, or has another volumeMode: make it anew as it was, or fail over to the point")
	}
	return Decision{}
}

// savedPoint is empty unless the order is a rollback's restore, or its withdrawal.
func (g Goal) savedPoint() dr.PointID {
	if g.Order.Saved == nil {
		return ""
	}
	return g.Order.Saved.ID
}

// saved reports whether a rollback's saved point has all of the volume's writes.
func (v moverVolume) saved(goal Goal) bool {
	return goal.Order.Saved != nil && v.Annotations.Unwritten == goal.Order.Saved.Drain
}

// staysAsItIs reports whether a rollback leaves the volume's content alone, since the point does not have it.
func (v moverVolume) staysAsItIs(goal Goal) bool {
	return goal.KeepNewPVCs && v.Wanted == nil && v.saved(goal) && !v.Annotations.Parked && !v.Surplus
}

// leaveOut gives a volume that a rollback's point does not have back to the application, or takes its PVC away.
// Otherwise the PVC would stay terminating for good. The PV is retained unless it is only a copy.
func (v moverVolume) leaveOut(goal Goal) Decision {
	if v.staysAsItIs(goal) {
		return first(goal, v.awaitMover, v.bindAsApplication)
	}
	return first(goal, v.vacateDeletedPVC, v.awaitMover, func(Goal) Decision { return v.discard() })
}
