package runner

import (
	"context"
	"regexp"
	"slices"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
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
	return controller.New(mgr, "mover-reclaimer").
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

const (
	// sourceFinalizer is the snapshot controller's, on a PVC of which a snapshot is being taken.
	sourceFinalizer = "snapshot.storage.kubernetes.io/pvc-as-source-protection"
	sourceRecheck   = 2 * time.Second
)

// setupSourceFinalizers adds the controller that removes a leftover sourceFinalizer from a deleted PVC. The snapshot controller
// can leave it behind when a VolumeSnapshot is deleted before it is ready, as happens when a sync is cancelled. The PVC would
// then stay for ever, and block both its namespace's deletion and the application's return.
func setupSourceFinalizers(mgr manager.Manager) error {
	reporter := controller.NewReporter(mgr, "lifeboat-agent", controller.EventsOnly)
	return controller.New(mgr, "source-finalizer").
		For(&corev1.PersistentVolumeClaim{}, builder.WithPredicates(predicate.NewPredicateFuncs(heldAsSource))).
		Complete(controller.Reconciler(reporter, sourceFinalizers{client: mgr.GetClient(), live: mgr.GetAPIReader()}.reconcile))
}

func heldAsSource(claim client.Object) bool {
	return claim.GetDeletionTimestamp() != nil && controllerutil.ContainsFinalizer(claim, sourceFinalizer)
}

type sourceFinalizers struct {
	client client.Client
	live   client.Reader
}

// reconcile follows the snapshot controller's own rule: the PVC is needed until every snapshot of it is ready.
func (r sourceFinalizers) reconcile(ctx context.Context, claim *corev1.PersistentVolumeClaim) (time.Duration, error) {
	if !heldAsSource(claim) {
		return 0, nil
	}
	var snapshots snapshotv1.VolumeSnapshotList
	if err := r.live.List(ctx, &snapshots, client.InNamespace(claim.Namespace)); err != nil && !meta.IsNoMatchError(err) {
		return 0, err
	}
	if slices.ContainsFunc(snapshots.Items, func(snapshot snapshotv1.VolumeSnapshot) bool {
		return ptr.Deref(snapshot.Spec.Source.PersistentVolumeClaimName, "") == claim.Name && (snapshot.Status == nil || !isReady(*snapshot.Status))
	}) {
		return sourceRecheck, nil
	}
	patch := client.MergeFromWithOptions(claim.DeepCopy(), client.MergeFromWithOptimisticLock{})
	controllerutil.RemoveFinalizer(claim, sourceFinalizer)
	return 0, client.IgnoreNotFound(r.client.Patch(ctx, claim, patch))
}
