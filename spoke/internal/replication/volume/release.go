package volume

import (
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// release ends the volume's protection. Only the primary's own volumes get their
// reclaim policy back, and only once no late prune can come: any other may be the
// last copy of something.
func (v *Volume) release(goal Goal) Decision {
	if decision := v.unclaim(); v.ByMover() && !decision.Settled() {
		return decision
	}
	if !v.Protected() {
		return Decision{}
	}
	inService := goal.Role == dr.Primary && !v.Annotations.Parked && v.lastClaimedByApplication() && !v.reinstating(goal)
	switch {
	case v.Replication != nil && v.Replication.Labels[LineageLabel] != "" && (!inService || v.Claim == nil):
		return do(AbandonMirror)
	case v.Replication != nil && v.Replication.DeletionTimestamp != nil:
		return v.wait(dr.ReasonCleaningUp, "the storage is ending its mirror")
	case v.Replication != nil && v.Replication.Labels[LineageLabel] != "":
		return do(DeleteMirror)
	case v.DeletedPVC != nil && evictable(v.DeletedPVC):
		return do(EvictTombstone)
	case v.claimGuarded() && v.terminating():
		return do(DropClaim)
	case v.claimGuarded():
		return do(LoosenClaim)
	case !inService:
		return do(Unmark)
	case !v.mayBePruned(goal) || v.redeployed(goal):
		return do(Return)
	default:
		marks := v.Annotations
		if marks.Reinstate {
			marks.ReinstateUntil = goal.Now.Add(reinstateWindow)
		}
		return Decision{Move: ReturnLater, Annotations: marks}
	}
}

// redeployed reports whether the application has left this cluster and runs here again, so that its
// GitOps tool is done with the removal. After a withdrawal the pods may still be the old ones.
func (v *Volume) redeployed(goal Goal) bool {
	live := goal.Order.Live
	return live != nil && (live.Cause == dr.CauseRelocate || live.Cause == dr.CauseFailover) && len(v.Users) > 0
}

func (v *Volume) lastClaimedByApplication() bool {
	return v.PV.Spec.ClaimRef != nil && v.PV.Spec.ClaimRef.Name == v.Name
}

// forsake lets go of finalizers alone. The PV stays retained and marked, so the
// group takes it up again when the hub sends it anew.
func (v *Volume) forsake() Decision {
	switch {
	case !v.Protected():
		return Decision{}
	case v.DeletedPVC != nil && evictable(v.DeletedPVC):
		return do(EvictTombstone)
	case v.claimGuarded():
		return do(LoosenClaim)
	case slices.Contains(v.PV.Finalizers, Finalizer):
		return do(LoosenPV)
	default:
		return Decision{}
	}
}
