package volume

import (
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// release ends the volume's protection. Only the primary's own volumes get their
// reclaim policy back, unless a late prune may yet come: any other may be the last
// copy of something.
func (v *Volume) release(goal Goal) Decision {
	if decision := v.unclaim(); v.ByMover() && !decision.Settled() {
		return decision
	}
	if !v.Guarded() {
		return Decision{}
	}
	inService := goal.Role == dr.Primary && !v.Marks.Parked && v.lastClaimedByApplication() && !v.reinstating(goal)
	switch {
	case v.Replication != nil && v.Replication.Labels[LineageLabel] != "" && (!inService || v.Claim == nil):
		return do(AbandonMirror)
	case v.Replication != nil && v.Replication.DeletionTimestamp != nil:
		return v.wait(dr.ReasonCleaningUp, "the storage is ending its mirror")
	case v.Replication != nil && v.Replication.Labels[LineageLabel] != "":
		return do(DeleteMirror)
	case v.Tombstone != nil && evictable(v.Tombstone):
		return do(EvictTombstone)
	case v.claimGuarded() && v.terminating():
		return do(DropClaim)
	case v.claimGuarded():
		return do(LoosenClaim)
	case inService && !v.mayBePruned(goal):
		return do(Return)
	default:
		return do(Unmark)
	}
}

func (v *Volume) lastClaimedByApplication() bool {
	return v.PV.Spec.ClaimRef != nil && v.PV.Spec.ClaimRef.Name == v.Name
}

// forsake lets go of finalizers alone. The PV stays retained and marked, so the
// group takes it up again when the hub sends it anew.
func (v *Volume) forsake() Decision {
	switch {
	case !v.Guarded():
		return Decision{}
	case v.Tombstone != nil && evictable(v.Tombstone):
		return do(EvictTombstone)
	case v.claimGuarded():
		return do(LoosenClaim)
	case slices.Contains(v.PV.Finalizers, Finalizer):
		return do(LoosenPV)
	default:
		return Decision{}
	}
}
