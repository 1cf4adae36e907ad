package volume

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;create;patch;delete

// Apply makes the decision's move. Every change to an existing object fails if
// that has changed since it was observed.
func (v *Volume) Apply(ctx context.Context, c client.Client, goal Goal, decision Decision) error {
	var err error
	switch decision.Move {
	case AnnotatePV, Reserve, Unprotect, UnprotectWithPolicy, UnprotectWithDeferredPolicy, RemovePVFinalizer:
		err = v.changePV(ctx, c, decision)
	case CreatePV:
		err = v.createPV(ctx, c, decision.Annotations)
	case CreateClaim:
		err = c.Create(ctx, v.newClaim(goal, decision.Claim))
	case CreateWaitingClaim:
		err = v.Storage.Create(ctx, c)
	case GrowClaim:
		err = patch(ctx, c, v.Claim, func(claim *corev1.PersistentVolumeClaim) error {
			claim.Spec.Resources.Requests[corev1.ResourceStorage] = *v.Wanted.Claim.Spec.Resources.Requests.Storage()
			return nil
		})
	case ForceFinalizeDeletedPVC:
		err = patch(ctx, c, v.DeletedPVC, func(claim *corev1.PersistentVolumeClaim) error {
			changeClaim(claim, ForceFinalizeClaim, goal.Now)
			return nil
		})
	case DeleteClaim:
		err = remove(ctx, c, v.Claim)
	case TouchClaim, AddClaimFinalizer, RemoveClaimFinalizer, FinalizeClaim, ForceFinalizeClaim:
		err = patch(ctx, c, v.Claim, func(claim *corev1.PersistentVolumeClaim) error {
			changeClaim(claim, decision.Move, goal.Now)
			return nil
		})
	default:
		err = v.changeMirror(ctx, c, goal, decision.Move)
	}
	if err != nil {
		return fmt.Errorf("PVC %s: could not %s: %w", v.Name, decision.Move, err)
	}
	return nil
}

func (v *Volume) changePV(ctx context.Context, c client.Client, decision Decision) error {
	return patch(ctx, c, v.PV, func(pv *corev1.PersistentVolume) error {
		switch decision.Move {
		case Reserve:
			pvc.Reserve(pv, decision.Claim)
			return retain(pv, decision.Annotations)
		case AnnotatePV:
			if v.Wanted != nil && v.Wanted.PV != nil {
				pv.Spec.Capacity = v.Wanted.PV.Spec.Capacity // The volume may have grown while it was away.
			}
			return retain(pv, decision.Annotations)
		case UnprotectWithPolicy:
			pv.Spec.PersistentVolumeReclaimPolicy = v.Annotations.ReclaimPolicy
			removeAnnotations(pv)
		case UnprotectWithDeferredPolicy:
			removeAnnotations(pv)
			if err := deferPolicy(pv, decision.Annotations); err != nil {
				return err
			}
		case Unprotect:
			removeAnnotations(pv)
		}
		controllerutil.RemoveFinalizer(pv, Finalizer)
		return nil
	})
}

func (v *Volume) createPV(ctx context.Context, c client.Client, annotations Annotations) error {
	pv := Localize(v.Wanted.PV, v.Wanted.Claim, v.storageClass)
	pvc.Reserve(pv, v.Key())
	if err := retain(pv, annotations); err != nil {
		return err
	}
	return c.Create(ctx, pv)
}

func retain(pv *corev1.PersistentVolume, annotations Annotations) error {
	pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimRetain
	if annotations.Parked {
		controllerutil.RemoveFinalizer(pv, Finalizer)
	} else if pv.DeletionTimestamp == nil {
		controllerutil.AddFinalizer(pv, Finalizer)
	}
	return writeAnnotations(pv, annotations)
}

func (v *Volume) newClaim(goal Goal, key client.ObjectKey) *corev1.PersistentVolumeClaim {
	claim := v.Annotations.Claim.DeepCopy()
	if key != v.Key() {
		claim.ObjectMeta = metav1.ObjectMeta{Name: key.Name, Labels: map[string]string{LineageLabel: goal.Order.Lineage}}
	}
	if key.Namespace != v.Namespace {
		claim.Labels[moverlabels.NamespaceLabel] = v.Namespace
	}
	claim.Namespace, claim.Finalizers = key.Namespace, []string{Finalizer}
	pvc.Pin(claim, v.PV)
	// A request that the PV does not meet yet, as in the middle of an expansion, would never bind.
	if capacity := v.PV.Spec.Capacity.Storage(); capacity.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0 {
		claim.Spec.Resources.Requests[corev1.ResourceStorage] = *capacity
	}
	pvc.Touch(claim, goal.Now)
	return claim
}

// BlankLike asks for a new volume that a mover can write, and that then fits the claim.
func BlankLike(claim *corev1.PersistentVolumeClaim, class string) corev1.PersistentVolumeClaimSpec {
	modes := claim.Spec.AccessModes
	if slices.Equal(modes, []corev1.PersistentVolumeAccessMode{corev1.ReadOnlyMany}) {
		modes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce, corev1.ReadOnlyMany}
	}
	return corev1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: claim.Spec.Resources, StorageClassName: &class}
}

func changeClaim(claim *corev1.PersistentVolumeClaim, move Move, now time.Time) {
	drop := func(finalizers ...string) {
		claim.Finalizers = slices.DeleteFunc(claim.Finalizers, func(f string) bool { return slices.Contains(finalizers, f) })
	}
	switch move {
	case TouchClaim:
		pvc.Touch(claim, now)
	case AddClaimFinalizer:
		controllerutil.AddFinalizer(claim, Finalizer)
	case RemoveClaimFinalizer:
		drop(Finalizer)
	case FinalizeClaim:
		drop(Finalizer, replicationClaimFinalizer)
	case ForceFinalizeClaim:
		drop(Finalizer, replicationClaimFinalizer, kubernetesClaimFinalizer)
	}
}

type copyable[T any] interface {
	client.Object
	DeepCopy() T
}

func patch[T copyable[T]](ctx context.Context, c client.Client, observed T, change func(T) error) error {
	changed := observed.DeepCopy()
	if err := change(changed); err != nil {
		return err
	}
	return c.Patch(ctx, changed, client.MergeFromWithOptions(observed, client.MergeFromWithOptimisticLock{}))
}

func remove(ctx context.Context, c client.Client, observed client.Object) error {
	uid, version := observed.GetUID(), observed.GetResourceVersion()
	return c.Delete(ctx, observed, client.Preconditions{UID: &uid, ResourceVersion: &version})
}
