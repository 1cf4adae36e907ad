package volume

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

func (v *Volume) bindAsApplication(goal Goal) Decision { return v.bindAs(goal, v.Key()) }

// bindAs gives the PV a bound PVC of that name, replacing any other that it has.
func (v *Volume) bindAs(goal Goal, key types.NamespacedName) Decision {
	named := v.Claim != nil && v.Claim.Namespace == key.Namespace && v.Claim.Name == key.Name
	switch {
	case v.terminating() && v.Replication == nil && named && !pvc.Reserved(v.PV, key):
		// Reserving comes before the old PVC goes, so that a PVC which GitOps makes at once also gets this PV.
		return v.reserve(goal, key)
	case v.terminating():
		return v.finalizeClaim(ForceFinalizeClaim)
	case v.Claim != nil && !named && !v.claimHasFinalizer() && !IsAgentClaim(v.Claim):
		return v.block(dr.ReasonPVCConflict, "its PersistentVolume %s is bound to PVC %s: delete that PVC", v.PV.Name, v.Claim.Name)
	}
	switch step, _ := pvc.Rebind(v.PV, v.Claim, key, goal.Now); step {
	case pvc.DeleteOldClaim:
		return do(DeleteClaim)
	case pvc.AwaitFree:
		return v.waitToBind()
	case pvc.ReserveVolume:
		return v.reserve(goal, key)
	case pvc.CreateClaim:
		return Decision{Move: CreateClaim, Claim: key}
	default:
		return v.awaitBound(goal)
	}
}

func (v *Volume) reserve(goal Goal, key types.NamespacedName) Decision {
	decision := Decision{Move: Reserve, Claim: key, Annotations: v.Annotations}
	if v.reinstating(goal) && !v.Annotations.Parked {
		decision.Annotations.ReinstateUntil = goal.Now.Add(reinstateWindow)
	}
	return decision
}

// awaitBound waits for the volume's PVC to bind, and wakes the binder if that takes long.
func (v *Volume) awaitBound(goal Goal) Decision {
	switch step, recheck := pvc.Binding(v.Claim, goal.Now); step {
	case pvc.Bound:
		return Decision{}
	case pvc.TouchClaim:
		return do(TouchClaim)
	default:
		decision := v.waitToBind()
		decision.Recheck = recheck
		return decision
	}
}

// waitToBind has one message for all steps of a binding, since each new message costs three writes of a status.
func (v *Volume) waitToBind() Decision {
	return v.wait(dr.ReasonRestoring, "waiting for it to bind to PersistentVolume %s", v.PV.Name)
}

// finalizeClaim lets a terminating PVC go. It abandons the VolumeReplication first, because deleting
// that the usual way would end the mirror, which must stay as long as the volume does.
func (v *Volume) finalizeClaim(how Move) Decision {
	switch {
	case v.Replication != nil:
		return do(AbandonMirror)
	case how == FinalizeClaim && !v.claimHasFinalizer():
		return Decision{}
	case !hasRemovableFinalizer(v.Claim):
		return v.wait(dr.ReasonRestoring, "PVC %s is being deleted, and waits for the finalizer %s", v.Claim.Name, strings.Join(v.Claim.Finalizers, ", "))
	default:
		return do(how)
	}
}

// hasRemovableFinalizer reports whether the claim has a finalizer that the agent may take off.
func hasRemovableFinalizer(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claim.Finalizers, func(finalizer string) bool {
		return slices.Contains([]string{Finalizer, replicationClaimFinalizer, groupClaimFinalizer, InUseFinalizer}, finalizer)
	})
}

// bindAside binds the PV to the agent's own PVC.
func (v *Volume) bindAside(goal Goal) Decision {
	return v.bindAs(goal, v.asideKey(goal, v.DeletedPVC != nil))
}

// asideKey keeps the agent's PVC out of a namespace whose quota still counts the application's.
func (v *Volume) asideKey(goal Goal, besideDeletedPVC bool) types.NamespacedName {
	key := types.NamespacedName{Namespace: v.Namespace, Name: v.asideName(goal.Order.Lineage)}
	if besideDeletedPVC && goal.Overflow != "" {
		key.Namespace = goal.Overflow
	}
	return key
}
