package volume

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Aside reports whether the PV is bound to a PVC of the agent's, which no workload mounts.
func (v *Volume) Aside() bool { return v.Claim != nil && ours(v.Claim) && !v.terminating() }

func (v *Volume) bindAside(goal Goal) Decision {
	return v.bindAs(goal, v.asideKey(goal, v.DeletedPVC != nil))
}

// asideKey keeps the agent's PVC out of a namespace whose quota still counts the application's.
func (v *Volume) asideKey(goal Goal, besideTombstone bool) types.NamespacedName {
	key := types.NamespacedName{Namespace: v.Namespace, Name: v.asideName(goal.Order.Lineage)}
	if besideTombstone && goal.Overflow != "" {
		key.Namespace = goal.Overflow
	}
	return key
}

// idle waits for a mover whose job has ended, but whose process may not have.
func (v *Volume) idle(Goal) Decision {
	if v.Moving {
		return v.wait(dr.ReasonWaitingForPods, "waiting for its mover to end")
	}
	return Decision{}
}

// setAside takes a mover's volume away from the application. Its PVC stays as a
// tombstone, deleted but held: no pod starts on it, and GitOps can't replace it
// by a blank one.
func (v *Volume) setAside(goal Goal) Decision {
	if v.Aside() {
		return v.bound(goal)
	}
	if decision := first(goal, v.unused, v.idle); !decision.Settled() {
		return decision
	}
	switch {
	case v.Claim == nil || v.Claim.Name != v.Name:
		return v.bindAside(goal)
	case v.terminating():
		return v.reserve(goal, v.asideKey(goal, true))
	default:
		return v.close(goal)
	}
}

// drainAside notes that the final point will have all of the volume's writes.
func (v *Volume) drainAside(goal Goal) Decision {
	if decision := v.setAside(goal); !decision.Settled() || v.Annotations.Unwritten == goal.Order.Epoch {
		return decision
	}
	marks := v.Annotations
	marks.Unwritten = goal.Order.Epoch
	return mark(marks)
}

// retire parks a mover's volume that was the application's, once its writes are in a point.
func (v *Volume) retire(goal Goal) Decision {
	if !v.Protected() || v.Annotations.Parked {
		if decision := v.bury(goal); !decision.Settled() || !v.Surplus {
			return decision
		}
		return v.discard()
	}
	if decision := v.setAside(goal); !decision.Settled() {
		return decision
	}
	if v.NeedsSalvage(goal) && !goal.Salvaged {
		decision := v.wait(dr.ReasonSalvaging, "keeping what it holds as a salvaged recovery point")
		decision.Work = WorkSalvage
		return decision
	}
	return v.park(goal)
}

// NeedsSalvage reports whether the volume may hold writes that no point has.
func (v *Volume) NeedsSalvage(goal Goal) bool {
	unwritten := v.Annotations.Unwritten == goal.Order.Epoch || v.Annotations.Unwritten == goal.Order.Live.Epoch
	return v.ByMover() && v.Protected() && !v.Annotations.Parked && !v.Surplus && !unwritten
}

// bury lets the tombstone go once the workload has.
func (v *Volume) bury(goal Goal) Decision {
	switch {
	case v.DeletedPVC == nil || !evictable(v.DeletedPVC):
		return Decision{}
	case goal.Order.Step == dr.StepPromote && !v.Surplus:
		return Decision{} // It guards the name until the volume is handed over.
	case goal.CopyRemains:
		return v.awaitRemoval()
	case len(v.PodsUsingDeletedPVC) > 0:
		return v.wait(dr.ReasonWaitingForPods, "waiting for pod %s to go", strings.Join(v.PodsUsingDeletedPVC, ", "))
	default:
		return do(EvictTombstone)
	}
}

func (v *Volume) awaitRemoval() Decision {
	return v.wait(dr.ReasonCleaningUp, "waiting for the old copy's objects to go")
}

// Salvageable reports whether the volume belongs in a salvaged point: it is the
// application's as it was, and has not been overwritten.
func (v *Volume) Salvageable() bool {
	if !v.ByMover() {
		return v.Protected()
	}
	return v.Protected() && v.Annotations.Replica == nil && !v.Surplus && v.Aside()
}

// Mountable reports whether a new pod could mount the volume.
func (v *Volume) Mountable() bool { return v.Claim != nil && !v.terminating() }
