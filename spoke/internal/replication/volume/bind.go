package volume

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// binderTimeout is how long a claim may stay Pending before it is touched.
// Kubernetes' binder would otherwise retry a lost conflict only after 15 s.
const binderTimeout = 250 * time.Millisecond

func (v *Volume) bindAsApplication(goal Goal) Decision { return v.bindAs(goal, v.Key()) }

// bindAs gives the PV a bound PVC of that name, replacing any other that it has.
// The PVC is created only once the binder has seen the PV, so the two don't race.
func (v *Volume) bindAs(goal Goal, key types.NamespacedName) Decision {
	ref, phase := v.PV.Spec.ClaimRef, v.PV.Status.Phase
	reserved := ref != nil && ref.Namespace == key.Namespace && ref.Name == key.Name && ref.UID == ""
	named := v.Claim != nil && v.Claim.Namespace == key.Namespace && v.Claim.Name == key.Name
	switch {
	case v.terminating() && v.Replication == nil && named && !reserved:
		// Reserved first, the PV also gets a PVC that GitOps makes before the agent can.
		return v.reserve(goal, key)
	case v.terminating():
		return v.dropClaim(EvictClaim)
	case named:
		return v.bound(goal)
	case v.Claim != nil && !v.claimGuarded() && !ours(v.Claim):
		return v.block(dr.ReasonPVCConflict, "its PersistentVolume %s is bound to PVC %s: delete that PVC", v.PV.Name, v.Claim.Name)
	case v.Claim != nil:
		return do(DeleteClaim)
	case reserved && phase == corev1.VolumeAvailable:
		return Decision{Move: CreateClaim, Claim: key}
	// Only the binder's word shows that a claim is gone. The agent's cache may lag.
	case !reserved && (phase == corev1.VolumeReleased || ref == nil || ref.UID == ""):
		return v.reserve(goal, key)
	default:
		return v.wait(dr.ReasonRestoring, "waiting for PersistentVolume %s to be free", v.PV.Name)
	}
}

func (v *Volume) reserve(goal Goal, key types.NamespacedName) Decision {
	decision := Decision{Move: Reserve, Claim: key, Annotations: v.Annotations}
	if v.reinstating(goal) && !v.Annotations.Parked {
		decision.Annotations.ReinstateUntil = goal.Now.Add(reinstateWindow)
	}
	return decision
}

func (v *Volume) bound(goal Goal) Decision {
	if v.Claim.Status.Phase == corev1.ClaimBound {
		return Decision{}
	}
	touched, _ := time.Parse(time.RFC3339Nano, v.Claim.Annotations[touchedAnnotation])
	patience := max(binderTimeout, touched.Sub(v.Claim.CreationTimestamp.Add(time.Second)))
	if left := touched.Add(patience).Sub(goal.Now); left > 0 {
		decision := v.wait(dr.ReasonRestoring, "waiting for it to bind to PersistentVolume %s", v.PV.Name)
		decision.Recheck = left
		return decision
	}
	return do(TouchClaim)
}

// dropClaim lets a deleted PVC go. Deleting its VolumeReplication the usual way
// would end the mirror, which must stay as long as the volume does.
func (v *Volume) dropClaim(how Move) Decision {
	switch {
	case v.Replication != nil:
		return do(AbandonMirror)
	case how == DropClaim && !v.claimGuarded():
		return Decision{}
	case !evictable(v.Claim):
		return v.wait(dr.ReasonRestoring, "PVC %s is being deleted, and waits for the finalizer %s", v.Claim.Name, strings.Join(v.Claim.Finalizers, ", "))
	default:
		return do(how)
	}
}

// evictable reports whether the claim has a finalizer that the agent may take off.
func evictable(claim *corev1.PersistentVolumeClaim) bool {
	return slices.ContainsFunc(claim.Finalizers, func(finalizer string) bool {
		return finalizer == Finalizer || finalizer == replicationClaimFinalizer || finalizer == kubernetesClaimFinalizer
	})
}
