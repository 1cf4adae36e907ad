package runner

import (
	"context"
	"slices"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// setupGarbageCollector adds the controller that deletes the objects which no operation uses: what an earlier process
// left behind, and what an operation failed to delete. Its watches also drive the notifier.
func (r *Runner) setupGarbageCollector(mgr manager.Manager) error {
	requestFor := func(namespace string) reconcile.Request {
		return reconcile.Request{NamespacedName: client.ObjectKey{Namespace: namespace}}
	}
	changes := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if !createdByRunner(object) {
			return nil
		}
		r.notifier.notify(moverlabels.NamespaceOf(object))
		if r.operations.uses(object) {
			return nil
		}
		return []reconcile.Request{requestFor(moverlabels.NamespaceOf(object))}
	})
	reporter := controller.NewReporter(mgr, "lifeboat-agent", controller.EventsOnly)
	collector, err := builder.ControllerManagedBy(mgr).
		Named("mover-janitor").
		WithOptions(controller.Options()).
		Watches(&corev1.Pod{}, changes).
		Watches(&corev1.PersistentVolumeClaim{}, changes).
		Watches(&corev1.PersistentVolume{}, changes).
		WatchesRawSource(ctrlsource.Func(func(_ context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.operations.onEnd(func(namespace string) { queue.Add(requestFor(namespace)) })
			return nil
		})).
		Build(reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: request.Namespace}}
			made, err := r.find(ctx, r.client, namespace.Name, r.kinds()...)
			if err == nil {
				err = r.remove(ctx, slices.DeleteFunc(made, r.operations.uses)...)
			}
			return reporter.Finish(ctx, namespace, 0, err)
		}))
	if err != nil {
		return err
	}
	r.snapshotKinds, err = crdwatch.Watch(mgr, collector, changes, &snapshotv1.VolumeSnapshot{}, &snapshotv1.VolumeSnapshotClass{})
	return err
}
