package volume

import (
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Vacate removes the finalizers that would keep the volume's namespace terminating. Call it in place of
// Next, on a standby or the target of a promotion, while that namespace is being deleted. It creates
// nothing and leaves the PV as it is, so Next takes the volume up again once the namespace is back.
func (v *Volume) Vacate(goal Goal) Decision {
	if !v.Protected() {
		return Decision{}
	}
	return first(goal, v.vacateClaim, v.vacateDeletedPVC)
}

func (v *Volume) vacateClaim(Goal) Decision {
	held := v.Claim != nil && v.Claim.Namespace == v.Namespace &&
		(v.claimHasFinalizer() || slices.Contains(v.Claim.Finalizers, replicationClaimFinalizer))
	switch {
	case !held && v.Replication == nil:
		return Decision{}
	case len(v.Users) > 0:
		return v.waitForPods(v.Users)
	case v.Moving:
		return v.awaitMover(Goal{})
	case v.Replication != nil:
		return do(AbandonMirror)
	case !v.terminating():
		return v.wait(dr.ReasonCleaningUp, "waiting for namespace %s to be deleted", v.Namespace)
	default:
		return do(FinalizeClaim)
	}
}

func (v *Volume) vacateDeletedPVC(Goal) Decision {
	switch {
	case v.DeletedPVC == nil || !hasRemovableFinalizer(v.DeletedPVC):
		return Decision{}
	case len(v.PodsUsingDeletedPVC) > 0:
		return v.waitForPods(v.PodsUsingDeletedPVC)
	default:
		return do(ForceFinalizeDeletedPVC)
	}
}
