// Package drpc is the DRPlacementControl controller. It observes, hands the facts
// to package decide, and carries out the plan.
package drpc

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/placement"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drplacementcontrols,verbs=get;list;watch;update;patch
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drplacementcontrols/status,verbs=update;patch
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drpolicies;drclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=managedclusters,verbs=get;list;watch

// applicationSetPoll replaces a watch on ApplicationSets, a kind that the hub may not have.
const applicationSetPoll = 5 * time.Second

type reconciler struct {
	client client.Client
	// live reads past the cache.
	live      client.Reader
	recorder  events.EventRecorder
	durations map[dr.Action]prometheus.Histogram
	admins    tenancy.Admins
	signer    *requester.Signer
	// namespace is the hub manager's own.
	namespace string
}

// reconcile handles one DRPlacementControl, on a copy of r that has a client of its own.
func (r *reconciler) reconcile(ctx context.Context, drpc *dr.DRPlacementControl) (time.Duration, error) {
	scoped := *r
	scoped.client = confirmingClient(r.client, r.live, drpc)
	began := time.Now()
	err := scoped.step(ctx, drpc)
	if conditions.Of(drpc.Status.Conditions, dr.ConditionAvailable).Reason == string(dr.ReasonNamespaceNotFound) {
		return applicationSetPoll, err
	}
	// Data becomes late, and a clean-up due, without any event.
	return controller.Sooner(decide.UntilLate(&drpc.Status, began), decide.UntilCleanUp(&drpc.Status, began)), err
}

// step observes, decides, stores the status and only then acts, so that every action follows from stored intent.
func (r *reconciler) step(ctx context.Context, drpc *dr.DRPlacementControl) error {
	if r.refuseNewer(ctx, drpc) || drpc.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(drpc, dr.DRPCFinalizer) {
		return nil
	}
	// Until the new status is stored, an error leaves the old conditions unproven.
	unchecked := func(err error) error {
		return controller.Unchecked(err, dr.ConditionAvailable, dr.ConditionPeerReady, dr.ConditionProtected, dr.ConditionWorkloadsReady)
	}
	if !controllerutil.ContainsFinalizer(drpc, dr.DRPCFinalizer) {
		// An update would drop the spec's empty fields and so raise the generation, which voids the stamp of who asked.
		patch := client.MergeFromWithOptions(drpc.DeepCopy(), client.MergeFromWithOptimisticLock{})
		controllerutil.AddFinalizer(drpc, dr.DRPCFinalizer)
		if err := r.client.Patch(ctx, drpc, patch); err != nil {
			return unchecked(err)
		}
	}
	facts, target, err := r.observe(ctx, drpc)
	if err != nil {
		return unchecked(err)
	}
	plan := decide.Decide(facts)
	if plan.Status.Protection != nil && !plan.Remove && facts.Placement.Usable && placement.Owner(target) != drpc.Name {
		if err := placement.SetOwner(ctx, r.client, target, drpc.Name); err != nil {
			return unchecked(err)
		}
	}
	if err := r.report(ctx, drpc, plan); err != nil {
		return unchecked(err)
	}
	if plan.Remove {
		return r.remove(ctx, drpc, facts, target)
	}
	return r.act(ctx, drpc, facts, plan, target)
}

// report stores the status under the optimistic lock of the object that was read.
func (r *reconciler) report(ctx context.Context, drpc *dr.DRPlacementControl, plan decide.Plan) error {
	before := drpc.Status
	if equality.Semantic.DeepEqual(before, plan.Status) {
		return nil
	}
	drpc.Status = plan.Status
	if err := r.client.Status().Update(ctx, drpc); err != nil {
		return err
	}
	r.announce(ctx, drpc, before)
	if plan.Finished != nil && plan.Finished.Action != dr.ActionRollback { // Ramen has no metric for a rollback.
		r.durations[plan.Finished.Action].Observe(plan.Finished.Duration.Seconds())
	}
	return nil
}

func (r *reconciler) act(ctx context.Context, drpc *dr.DRPlacementControl, facts decide.Facts, plan decide.Plan, target placement.Placement) error {
	if plan.Undeploy {
		if err := target.Decide(ctx, r.client, ""); err != nil {
			return err
		}
	}
	// A cluster that can't be written to must not hold up the others, or the decision.
	var errs []error
	for _, order := range plan.Orders {
		errs = append(errs, r.send(ctx, drpc, order, facts.Clusters[order.Cluster].WorkGeneration))
	}
	if plan.DeployTo != "" {
		errs = append(errs, target.Decide(ctx, r.client, plan.DeployTo))
	}
	for _, cluster := range plan.Dismiss {
		_, err := ocm.Delete(ctx, r.client, channel(drpc, cluster), facts.Clusters[cluster].Lost)
		errs = append(errs, err)
	}
	return errors.Join(append(errs, r.watchGroups(ctx, drpc, plan.Dismiss))...)
}

func (r *reconciler) remove(ctx context.Context, drpc *dr.DRPlacementControl, facts decide.Facts, target placement.Placement) error {
	if gone, err := r.deleteChannels(ctx, drpc, facts); !gone {
		return err
	}
	if target != nil && placement.Owner(target) == drpc.Name {
		if err := placement.SetOwner(ctx, r.client, target, ""); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	controllerutil.RemoveFinalizer(drpc, dr.DRPCFinalizer)
	return client.IgnoreNotFound(r.client.Update(ctx, drpc))
}
