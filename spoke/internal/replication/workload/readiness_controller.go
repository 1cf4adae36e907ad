package workload

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// quietStart spares the hub each step of an application that is soon ready.
const quietStart = 3 * time.Second

// reporter writes status.workloads, from caches alone and only when it changes. It is
// apart from the group's own controller, which a pod's probe need not wake.
type reporter struct {
	client.Client
	starting *controller.Deferrals
}

// SetupReadiness adds the controller to the agent's manager, which must have the volume package's indexes.
func SetupReadiness(mgr manager.Manager) error {
	echoes := controller.NewExpectations(mgr.GetClient(), &dr.VolumeReplicationGroup{})
	r := reporter{echoes, &controller.Deferrals{}}
	b := builder.ControllerManagedBy(mgr).Named("readiness").WithOptions(controller.Options()).For(&dr.VolumeReplicationGroup{})
	for _, kind := range []client.Object{&corev1.Pod{}, &appsv1.Deployment{}, &appsv1.StatefulSet{}, &appsv1.DaemonSet{}, &corev1.ReplicationController{}} {
		b = b.Watches(kind, handler.EnqueueRequestsFromMapFunc(r.groupsOf))
	}
	return b.Complete(echoes.Await(r))
}

func (r reporter) groupsOf(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	if object.GetLabels()[moverlabels.OwnerLabel] != "" {
		return nil
	}
	groups, err := volume.GroupsIn(ctx, r, object.GetNamespace())
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell whose workload changed")
	}
	for i := range groups {
		if serving(&groups[i]) {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&groups[i])})
		}
	}
	return requests
}

// serving is true once the live primary has restored and resumed all that is its to start.
func serving(group *dr.VolumeReplicationGroup) bool {
	return group.Spec.Order.Step == dr.StepServe && group.Spec.Order.Live != nil && group.Status.ObservedGeneration == group.Generation &&
		group.DeletionTimestamp == nil && meta.IsStatusConditionTrue(group.Status.Conditions, dr.ConditionClusterDataReady)
}

func (r reporter) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, group := request.NamespacedName, &dr.VolumeReplicationGroup{}
	if err := r.Get(ctx, key, group); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if !serving(group) {
		r.starting.End(key)
		return reconcile.Result{}, nil
	}
	application := Application{Namespaces: group.Namespaces(), Selector: labels.Everything(), Claims: sets.New[types.NamespacedName]()}
	if objects := group.Spec.KubeObjectProtection; objects != nil && objects.KubeObjectSelector != nil {
		var err error
		if application.Selector, err = metav1.LabelSelectorAsSelector(objects.KubeObjectSelector); err != nil {
			return reconcile.Result{}, reconcile.TerminalError(err)
		}
	}
	for _, pvc := range group.Status.ProtectedPVCs {
		application.Claims.Insert(types.NamespacedName{Namespace: pvc.Namespace, Name: pvc.Name})
	}
	scene, err := application.Observe(ctx, r)
	waiting := application.Waiting(scene)
	seen := dr.Workloads{Epoch: group.Spec.Order.Live.Epoch, Ready: waiting == "", Waiting: waiting}
	before := group.Status.Workloads
	if err != nil || before != nil && *before == seen {
		return reconcile.Result{}, err
	}
	if before == nil && !seen.Ready {
		if left := r.starting.Left(key, quietStart*time.Duration(controller.Slowdown(r.starting.Len()))); left > 0 {
			return controller.Result(min(left, quietStart), nil) // The crowd may thin.
		}
	}
	r.starting.End(key)
	group.Status.Workloads = &seen
	return controller.Result(0, client.IgnoreNotFound(r.Status().Update(ctx, group)))
}
