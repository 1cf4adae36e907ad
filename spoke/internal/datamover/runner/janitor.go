package runner

import (
	"context"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/crdwatch"
)

// setupJanitor adds the controller that removes what no call uses: what an earlier
// process left, and what a call failed to delete. Its watches also wake the calls.
func (r *Runner) setupJanitor(mgr manager.Manager) error {
	changes := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if !ours(object) {
			return nil
		}
		r.bell.ring(moverlabels.NamespaceOf(object))
		if r.calls.uses(object) {
			return nil
		}
		return []reconcile.Request{passOver(moverlabels.NamespaceOf(object))}
	})
	janitor, err := builder.ControllerManagedBy(mgr).
		Named("mover-janitor").
		WithOptions(controller.Options()).
		Watches(&corev1.Pod{}, changes).
		Watches(&corev1.PersistentVolumeClaim{}, changes).
		Watches(&corev1.PersistentVolume{}, changes).
		WatchesRawSource(ctrlsource.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.calls.onEnd(func(namespace string) { queue.Add(passOver(namespace)) })
			return nil
		})).
		Build(reconcile.Func(r.tidy))
	if err != nil {
		return err
	}
	r.snapshots, err = crdwatch.Watch(mgr, janitor, changes, &snapshotv1.VolumeSnapshot{}, &snapshotv1.VolumeSnapshotClass{})
	return err
}

func passOver(namespace string) reconcile.Request {
	return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace}}
}

func (r *Runner) tidy(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	made, err := r.find(ctx, r.client, request.Namespace, r.kinds()...)
	if err == nil {
		err = r.remove(ctx, slices.DeleteFunc(made, r.calls.uses)...)
	}
	return controller.Result(0, err)
}
