package drpc

import (
	"context"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	appsv1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

const (
	workers             = 16
	waitingForUserIndex = "newcomer"
)

// Setup adds the controller to the hub's manager.
func Setup(ctx context.Context, mgr manager.Manager, admins tenancy.Admins, namespace string, signer *requester.Signer) error {
	expectations := controller.NewExpectations(mgr.GetClient(), &dr.DRPlacementControl{}, &workv1.ManifestWork{}, &viewv1.ManagedClusterView{},
		&appsv1.PlacementRule{}, &clusterv1beta1.Placement{}, &clusterv1beta1.PlacementDecision{})
	r := &reconciler{
		client:   expectations,
		live:     mgr.GetAPIReader(),
		recorder: mgr.GetEventRecorder(conditions.Hub),
		admins:   admins, namespace: namespace, signer: signer,
		durations: newActionDurations(),
	}
	if err := registerMetrics(mgr.GetCache(), r.durations); err != nil {
		return err
	}
	if err := mgr.GetFieldIndexer().IndexField(ctx, &dr.DRPlacementControl{}, waitingForUserIndex, func(object client.Object) []string {
		drpc, _ := object.(*dr.DRPlacementControl)
		return []string{strconv.FormatBool(drpc.Status.Phase == dr.PhaseWaitForUser)}
	}); err != nil {
		return err
	}
	options := controller.UrgentFirst(controller.Options(), func(request reconcile.Request) bool {
		var drpc dr.DRPlacementControl
		return r.client.Get(ctx, request.NamespacedName, &drpc, client.UnsafeDisableDeepCopy) == nil && isMoving(&drpc)
	})
	options.MaxConcurrentReconciles = workers
	enqueue := func(concerns func(*dr.DRPlacementControl, client.Object) bool) handler.EventHandler {
		return fleet.EnqueueMatching(r.client, &dr.DRPlacementControlList{}, concerns)
	}
	// A change of one application may unblock another, in any namespace.
	waitingForUser := fleet.EnqueueAll(r.client, &dr.DRPlacementControlList{}, client.MatchingFields{waitingForUserIndex: "true"})
	return builder.ControllerManagedBy(mgr).
		Named("drpc").
		WithOptions(options).
		For(&dr.DRPlacementControl{}).
		Watches(&dr.DRPlacementControl{}, waitingForUser, fleet.When(phaseOf)).
		Watches(&workv1.ManifestWork{}, handler.EnqueueRequestsFromMapFunc(annotatedOwner)).
		Watches(&viewv1.ManagedClusterView{}, handler.EnqueueRequestsFromMapFunc(annotatedOwner)).
		Watches(&appsv1.PlacementRule{}, enqueue(usesPlacement)).
		Watches(&clusterv1beta1.Placement{}, enqueue(usesPlacement)).
		Watches(&clusterv1beta1.PlacementDecision{}, enqueue(usesDecision)).
		Watches(&dr.DRPolicy{}, enqueue(usesPolicy)).
		Watches(&lifeboatv1.BackupBucket{}, enqueue(usesBucket), fleet.When(damagedPointsIn)).
		Watches(&dr.DRCluster{}, enqueue(usesCluster)).
		Watches(&clusterv1.ManagedCluster{}, enqueue(usesCluster)).
		Watches(&clusterv1beta2.ManagedClusterSet{}, enqueue(isWaiting)).
		WatchesRawSource(admins.Changes(fleet.EnqueueAll(r.client, &dr.DRPlacementControlList{}))).
		Complete(expectations.Await(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile)))
}

// isMoving reports whether a failover or a relocation is under way, or may just have been asked for.
func isMoving(drpc *dr.DRPlacementControl) bool {
	ledger := drpc.Status.Protection
	return drpc.Spec.Action != "" && drpc.Status.ObservedGeneration != drpc.Generation ||
		ledger != nil && (ledger.Pending != nil || ledger.Run != nil && ledger.Run.Action != "")
}

func phaseOf(drpc *dr.DRPlacementControl) dr.Phase { return drpc.Status.Phase }

func annotatedOwner(_ context.Context, object client.Object) []reconcile.Request {
	annotations := object.GetAnnotations()
	owner := client.ObjectKey{Namespace: annotations[dr.DRPCNamespaceAnnotation], Name: annotations[dr.DRPCNameAnnotation]}
	if owner.Name == "" || owner.Namespace == "" {
		return nil
	}
	return []reconcile.Request{{NamespacedName: owner}}
}

func isWaiting(drpc *dr.DRPlacementControl, _ client.Object) bool {
	return !meta.IsStatusConditionTrue(drpc.Status.Conditions, dr.ConditionAvailable)
}

func usesPlacement(drpc *dr.DRPlacementControl, placement client.Object) bool {
	return drpc.Spec.PlacementRef.Name == placement.GetName()
}

func usesDecision(drpc *dr.DRPlacementControl, decision client.Object) bool {
	return drpc.Spec.PlacementRef.Name == decision.GetLabels()[clusterv1beta1.PlacementLabel]
}

func usesPolicy(drpc *dr.DRPlacementControl, policy client.Object) bool {
	return drpc.Spec.DRPolicyRef.Name == policy.GetName()
}

// usesCluster is also true without a ledger, since the cache may not show a new one yet.
func usesCluster(drpc *dr.DRPlacementControl, cluster client.Object) bool {
	return drpc.Status.Protection == nil || slices.Contains(fleet.ClustersOf(drpc), cluster.GetName())
}
