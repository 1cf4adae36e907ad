package volume

import (
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// awaitUnused waits until no application pod uses the volume and no node has it attached.
func (v *Volume) awaitUnused(Goal) Decision {
	switch {
	case len(v.Users) > 0:
		return v.waitForPods(v.Users)
	case v.Attached:
		return v.wait(dr.ReasonWaitingForPods, "waiting for PersistentVolume %s to be detached", v.PV.Name)
	default:
		return Decision{}
	}
}

// awaitMover waits for a mover whose job has ended, but whose process may not have.
func (v *Volume) awaitMover(Goal) Decision {
	if v.Moving {
		return v.wait(dr.ReasonWaitingForPods, "waiting for its mover to end")
	}
	return Decision{}
}

func (v *Volume) awaitRemoval(goal Goal) Decision {
	if goal.CopyKept && !v.Surplus {
		return Decision{}
	}
	return v.wait(dr.ReasonCleaningUp, "waiting for the old copy's objects to go")
}

// holdClaim keeps new pods off the volume: it deletes the PVC, and a finalizer keeps it terminating.
func (v *Volume) holdClaim(Goal) Decision {
	switch {
	case v.Claim == nil || v.terminating():
		return Decision{}
	case !v.claimHasFinalizer():
		return do(AddClaimFinalizer)
	default:
		return do(DeleteClaim)
	}
}

// park marks the volume as a standby's copy. It also stores until when a late prune could hit
// the volume, in case it is promoted again.
func (v *Volume) park(goal Goal) Decision {
	annotations := v.Annotations
	annotations.Parked, annotations.Reinstate, annotations.ReinstateUntil = true, false, goal.Now.Add(reinstateWindow)
	if goal.Order.Saved != nil && goal.Action != dr.ActionRelocate && !v.mayBePruned(goal) {
		annotations.ReinstateUntil = goal.Now // A rollback leaves the placement alone, so no prune follows.
	}
	annotations.Resync, annotations.SavedIn = nil, goal.savedPoint()
	return annotate(annotations)
}

// Unobstructed blocks if an unrelated PVC or PV has the name that the volume is to get.
func (v *Volume) Unobstructed() Decision {
	switch {
	case v.Wanted != nil && v.Displaced:
		return v.nameConflict()
	case v.pvNameTaken():
		return v.pvNameConflict()
	default:
		return Decision{}
	}
}

// pvNameTaken reports whether the recovery point's mirrored or shared PV has the name of one that the mover uses here.
func (v *Volume) pvNameTaken() bool {
	return v.ByMover() && v.Wanted != nil && v.Wanted.Method != dr.MethodMover
}

// pvNameConflict leaves the local PV to a person, and only lets the agent's PVC go once they have deleted it.
func (v *Volume) pvNameConflict() Decision {
	if v.terminating() && IsAgentClaim(v.Claim) && v.claimHasFinalizer() {
		return do(FinalizeClaim)
	}
	return v.block(dr.ReasonPVCConflict, "the recovery point's PersistentVolume %s has the name of one that the mover uses here: "+
		"save what that holds, and delete it and its PVC", v.PV.Name)
}

func (v *Volume) nameConflict() Decision {
	return v.block(dr.ReasonPVCConflict, "a PVC that is not part of the recovery point is in the way: save what it holds and delete it")
}
