package vrg

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// watchWorkloads wakes a primary when a workload may have begun or ceased to keep data that is not captured.
func (r *reconciler) watchWorkloads(b *builder.Builder) *builder.Builder {
	primaries := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		return r.choose(ctx, object.GetNamespace(), func(group *dr.VolumeReplicationGroup) bool {
			return group.Spec.Order.Step == dr.StepServe || group.Spec.Order.Step == dr.StepHold
		})
	})
	edited := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.LabelChangedPredicate{})
	for _, kind := range []client.Object{&appsv1.Deployment{}, &appsv1.StatefulSet{}, &appsv1.DaemonSet{}, &batchv1.CronJob{}} {
		b = b.Watches(kind, primaries, builder.WithPredicates(edited))
	}
	return b.Watches(&batchv1.Job{}, primaries) // Its status says when it has finished.
}
