package runner

import (
	"context"
	"fmt"
	"regexp"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// cloneNames matches what operation.name returns for a clone, which ends in a hash and the operation's ID.
var cloneNames = regexp.MustCompile(`^` + clonePrefix + `.*[a-z2-7]{12}-[a-z2-7]{12}$`)

// setupReclaimer adds the controller that deletes the PVs of clones whose StorageClass says Retain. It looks
// only at PVs, because one may be provisioned after its clone has been deleted.
func setupReclaimer(mgr manager.Manager) error {
	c, reporter := mgr.GetClient(), controller.NewReporter(mgr, "lifeboat-agent", controller.EventsOnly)
	return builder.ControllerManagedBy(mgr).
		Named("mover-reclaimer").
		WithOptions(controller.Options()).
		For(&corev1.PersistentVolume{}, builder.WithPredicates(predicate.NewPredicateFuncs(abandoned))).
		Complete(controller.Reconciler(reporter, func(ctx context.Context, pv *corev1.PersistentVolume) (time.Duration, error) {
			if !abandoned(pv) {
				return 0, nil
			}
			patch := client.MergeFromWithOptions(pv.DeepCopy(), client.MergeFromWithOptimisticLock{})
			pv.Spec.PersistentVolumeReclaimPolicy = corev1.PersistentVolumeReclaimDelete
			return 0, client.IgnoreNotFound(c.Patch(ctx, pv, patch))
		}))
}

func abandoned(object client.Object) bool {
	pv, ok := object.(*corev1.PersistentVolume)
	return ok && pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain &&
		pv.Spec.ClaimRef != nil && cloneNames.MatchString(pv.Spec.ClaimRef.Name) && pvc.MadeForClaim(pv)
}

// checkClone fails if the clone was not provisioned from its snapshot: the PV controller ignores a
// PVC's data source, and may bind any free PV of the class. A nil clone passes.
func (r *Runner) checkClone(ctx context.Context, clone *Clone) error {
	if clone == nil {
		return nil
	}
	claim, pv := &corev1.PersistentVolumeClaim{}, &corev1.PersistentVolume{}
	err := r.live.Get(ctx, clone.Key, claim)
	if err == nil {
		err = r.live.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, pv)
	}
	if err == nil && !pvc.MadeForClaim(pv) {
		err = fmt.Errorf("its clone was bound to PV %s, which was not made from it: remove the Available PVs of StorageClass %s", pv.Name, pv.Spec.StorageClassName)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrSnapshot, err)
	}
	return nil
}

// deleteContentWithSnapshot has the storage's snapshot deleted with its VolumeSnapshot, even if the class says Retain.
func (r *Runner) deleteContentWithSnapshot(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) error {
	var class snapshotv1.VolumeSnapshotClass
	err := r.client.Get(ctx, client.ObjectKey{Name: ptr.Deref(snapshot.Spec.VolumeSnapshotClassName, "")}, &class)
	if err == nil && class.DeletionPolicy == snapshotv1.VolumeSnapshotContentDelete {
		return nil
	}
	// The snapshot controller uses this name only for content that it created for this very VolumeSnapshot.
	content := &snapshotv1.VolumeSnapshotContent{ObjectMeta: metav1.ObjectMeta{Name: "snapcontent-" + string(snapshot.UID)}}
	return client.IgnoreNotFound(r.client.Patch(ctx, content, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"deletionPolicy":"Delete"}}`))))
}
