package vrg

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// observeTarget looks at a standby as the promotion of its newest point would. A failure is only reported, so that the standby goes on with its work.
func observeTarget(ctx context.Context, work *orderWork, volumes volume.Observer, o decide.Observed) decide.Target {
	order, point := o.Group.Spec.Order, o.Newest.Found
	if order.Step != dr.StepStandby || point.Record == nil {
		return decide.Target{}
	}
	var set volume.Set
	lack, err := work.checker.Check(ctx, o.Group, point, o.Volumes)
	unmoved := slices.DeleteFunc(point.OnStandbyOf(order.Live.Cluster), func(v recoverypoint.Volume) bool { return v.Method == dr.MethodMover })
	if err == nil && len(unmoved) > 0 {
		set, err = volumes.Observe(ctx, o.Group, unmoved)
	}
	if err != nil {
		work.scope.WakeAfter(afterWrite)
		lack = conditions.False(dr.ReasonAgentError, "cannot check what the recovery point needs: %v", err)
	}
	if o.Group.Spec.KubeObjectProtection.Recipe() != nil && len(o.Namespaces.Missing)+len(o.Namespaces.Terminating) == 0 {
		lack = cmp.Or(work.recipe.Check(o.Group, point.Record), lack)
	}
	return decide.Target{Volumes: set.Volumes, Lack: lack}
}

// watchTarget wakes a standby when what it can take has changed.
func (r *reconciler) watchTarget(b *builder.Builder) *builder.Builder {
	standbys := func(concerned func(*dr.VolumeReplicationGroup) bool) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
			return r.choose(ctx, object.GetNamespace(), func(group *dr.VolumeReplicationGroup) bool {
				return group.Spec.Order.Step == dr.StepStandby && concerned(group)
			})
		})
	}
	return b.
		Watches(&corev1.LimitRange{}, standbys(func(*dr.VolumeReplicationGroup) bool { return true })).
		WatchesMetadata(&apiextensionsv1.CustomResourceDefinition{}, standbys(func(group *dr.VolumeReplicationGroup) bool {
			return group.Spec.KubeObjectProtection != nil
		}))
}
