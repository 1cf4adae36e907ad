// Package drpolicy says whether each DRPolicy is usable, and keeps a finalizer on one that is in use.
package drpolicy

import (
	"context"
	"slices"
	"time"

	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drpolicies;drpolicies/status,verbs=patch

// finalizer is on a policy only while a DRPlacementControl refers to it.
const finalizer = "drpolicies.ramendr.openshift.io/ramen"

type reconciler struct {
	hub       client.Client
	publisher conditions.Publisher
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager) error {
	over := fleet.EnqueueMatching(mgr.GetClient(), &ramendrv1.DRPolicyList{}, func(policy *ramendrv1.DRPolicy, cluster client.Object) bool {
		return slices.Contains(policy.Spec.ClusterNames(), cluster.GetName())
	})
	named := fleet.Enqueue(func(_ context.Context, object client.Object) ([]string, error) {
		application, _ := object.(*ramendrv1.DRPlacementControl)
		return fleet.PoliciesOf(application), nil
	})
	r := &reconciler{hub: mgr.GetClient(), publisher: conditions.NewPublisher(mgr, ramendrv1.ConditionValidated)}
	return controller.New(mgr, "drpolicy").
		For(&ramendrv1.DRPolicy{}).
		Watches(&clusterv1.ManagedCluster{}, over, fleet.WhenAddedOrDeleted()).
		Watches(&ramendrv1.DRPlacementControl{}, named, fleet.When(fleet.PoliciesOf)).
		Watches(&ramendrv1.DRCluster{}, over, builder.WithPredicates(predicate.Or(fleet.Changes(client.Object.GetGeneration), fleet.Changes(client.Object.GetAnnotations)))).
		Watches(&lifeboatv1.BackupBucket{}, fleet.EnqueueAll(mgr.GetClient(), &ramendrv1.DRPolicyList{})).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile))
}

func (r *reconciler) reconcile(ctx context.Context, stored *ramendrv1.DRPolicy) (time.Duration, error) {
	return 0, controller.Unchecked(r.check(ctx, stored), ramendrv1.ConditionValidated)
}

func (r *reconciler) check(ctx context.Context, stored *ramendrv1.DRPolicy) error {
	f, err := fleet.AroundPolicy(ctx, r.hub, stored)
	if err != nil {
		return err
	}
	users := usersOf(f, stored.Name)
	if err := fleet.SetFinalizer(ctx, r.hub, stored, finalizer, len(users) > 0); err != nil || (stored.DeletionTimestamp != nil && len(users) == 0) {
		return client.IgnoreNotFound(err)
	}
	policy := stored.DeepCopy()
	var validated conditions.Condition
	policy.Status.Clusters, validated = evaluate(f, stored, users)
	return r.publisher.Publish(ctx, stored, policy, &policy.Status.Conditions, validated)
}
