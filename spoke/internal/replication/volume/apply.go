package volume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/kubevirt"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=get;list;watch;create;patch
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=get;list;watch;create;patch;delete

// Apply makes the decision's move. Every change to an existing object fails if
// that has changed since it was observed.
func (v *Volume) Apply(ctx context.Context, c client.Client, goal Goal, decision Decision) error {
	err := v.holdImport(ctx, c, goal, decision.Move)
	if err != nil {
		return err
	}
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
		grown := v.Claim.DeepCopy()
		grown.Spec.Resources.Requests[corev1.ResourceStorage] = v.wantedSize()
		err = patch(ctx, c, v.Claim, grown)
	case ForceFinalizeDeletedPVC:
		err = patch(ctx, c, v.DeletedPVC, changeClaim(v.DeletedPVC.DeepCopy(), ForceFinalizeClaim, goal.Now))
	case DeleteClaim:
		err = remove(ctx, c, v.Claim)
	case TouchClaim, AddClaimFinalizer, RemoveClaimFinalizer, FinalizeClaim, ForceFinalizeClaim:
		err = patch(ctx, c, v.Claim, changeClaim(v.Claim.DeepCopy(), decision.Move, goal.Now))
	case JoinGroup, LeaveGroup:
		err = patch(ctx, c, v.Claim, v.group.withMembership(v.Claim, decision.Move == JoinGroup))
	default:
		err = v.changeMirror(ctx, c, goal, decision.Move)
	}
	if err != nil {
		return fmt.Errorf("PVC %s: could not %s: %w", v.Name, decision.Move, err)
	}
	return nil
}

// holdImport comes before each move by which the agent takes away a DataVolume's PVC. One that its owner deletes while it serves is CDI's to replace.
func (v *Volume) holdImport(ctx context.Context, c client.Client, goal Goal, move Move) error {
	removes := move == DeleteClaim || move == ForceFinalizeClaim || move == ForceFinalizeDeletedPVC || (move == FinalizeClaim && goal.Order.Step != dr.StepServe)
	if !removes || v.Annotations.Claim == nil || !kubevirt.Populated(v.Annotations.Claim) {
		return nil
	}
	return kubevirt.HoldImport(ctx, c, v.Key())
}

func (v *Volume) changePV(ctx context.Context, c client.Client, decision Decision) (err error) {
	pv := v.PV.DeepCopy()
	switch decision.Move {
	case Reserve:
		pvc.Reserve(pv, decision.Claim)
		err = retain(pv, decision.Annotations)
	case AnnotatePV:
		if v.Wanted != nil && v.Wanted.PV != nil && !v.pvNameTaken() {
			pv.Spec.Capacity = v.Wanted.PV.Spec.Capacity // The volume may have grown while it was away.
		}
		err = retain(pv, decision.Annotations)
	case UnprotectWithPolicy:
		pv.Spec.PersistentVolumeReclaimPolicy = v.Annotations.ReclaimPolicy
		removeProtection(pv)
	case UnprotectWithDeferredPolicy:
		removeProtection(pv)
		err = deferPolicy(pv, decision.Annotations)
	case Unprotect:
		removeProtection(pv)
	case RemovePVFinalizer:
		controllerutil.RemoveFinalizer(pv, Finalizer)
	}
	if err != nil {
		return err
	}
	return patch(ctx, c, v.PV, pv)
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
		claim.Spec.DataSource, claim.Spec.DataSourceRef = nil, nil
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

func changeClaim(claim *corev1.PersistentVolumeClaim, move Move, now time.Time) *corev1.PersistentVolumeClaim {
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
		drop(Finalizer, replicationClaimFinalizer, groupClaimFinalizer)
	case ForceFinalizeClaim:
		drop(Finalizer, replicationClaimFinalizer, groupClaimFinalizer, InUseFinalizer)
	}
	return claim
}

func remove(ctx context.Context, c client.Client, observed client.Object) error {
	uid, version := observed.GetUID(), observed.GetResourceVersion()
	return c.Delete(ctx, observed, client.Preconditions{UID: &uid, ResourceVersion: &version})
}

// patch stores the difference between two copies of an object. It fails if the object has changed since it was observed.
func patch(ctx context.Context, c client.Client, observed, changed client.Object) error {
	return c.Patch(ctx, changed, client.MergeFromWithOptions(observed, client.MergeFromWithOptimisticLock{}))
}

// +kubebuilder:rbac:groups=replication.storage.openshift.io,resources=volumereplications,verbs=get;list;watch;create;patch;delete

func (v *Volume) changeMirror(ctx context.Context, c client.Client, goal Goal, move Move) error {
	if v.group != nil {
		return v.changeGroup(ctx, c, goal, move)
	}
	switch move {
	case NotePeerHandle:
		return v.annotatePeerHandle(ctx, c)
	case DeleteMirror:
		return remove(ctx, c, v.Replication)
	case AbandonMirror:
		bare := v.Replication.DeepCopy()
		bare.Finalizers = nil
		if err := patch(ctx, c, v.Replication, bare); err != nil {
			return err
		}
		return client.IgnoreNotFound(remove(ctx, c, bare))
	}
	replication := v.Replication.DeepCopy()
	if replication == nil {
		// It has no owner: collecting it with the group would end the mirror.
		replication = &replicationv1.VolumeReplication{
			ObjectMeta: metav1.ObjectMeta{Name: v.Claim.Name, Namespace: v.Namespace},
			Spec: replicationv1.VolumeReplicationSpec{
				VolumeReplicationClass: v.ReplicationClass,
				DataSource:             corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: v.Claim.Name},
			},
		}
	}
	metav1.SetMetaDataLabel(&replication.ObjectMeta, LineageLabel, goal.Order.Lineage)
	metav1.SetMetaDataAnnotation(&replication.ObjectMeta, volumeAnnotation, v.PV.Name)
	replication.Spec.ReplicationState, replication.Spec.AutoResync = roleAfter(move)
	if v.Replication == nil {
		return c.Create(ctx, replication)
	}
	return patch(ctx, c, v.Replication, replication)
}

func roleAfter(move Move) (role replicationv1.ReplicationState, autoResync bool) {
	if move == PromoteMirror {
		return replicationv1.Primary, false
	}
	return replicationv1.Secondary, move == ResyncMirror
}

// annotatePeerHandle reads the VolumeReplication untyped, since destinationVolumeID is newer than csi-addons' released Go types.
func (v *Volume) annotatePeerHandle(ctx context.Context, c client.Client) error {
	replication := &unstructured.Unstructured{}
	replication.SetGroupVersionKind(replicationv1.GroupVersion.WithKind("VolumeReplication"))
	if err := c.Get(ctx, client.ObjectKeyFromObject(v.Replication), replication); err != nil {
		return err
	}
	if replication.GetUID() != v.Replication.UID {
		return apierrors.NewNotFound(replicationv1.GroupVersion.WithResource("volumereplications").GroupResource(), v.Replication.Name)
	}
	annotations := v.Annotations
	if annotations.PeerHandle, _, _ = unstructured.NestedString(replication.Object, "status", "destinationVolumeID"); annotations.PeerHandle == "" {
		return errors.New("its VolumeReplication has no status.destinationVolumeID: install the CRDs of the csi-addons that runs here")
	}
	return v.changePV(ctx, c, annotate(annotations))
}
