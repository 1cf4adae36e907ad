// Package drpc is the DRPlacementControl controller. It observes, hands the facts
// to package decide, and carries out the plan.
package drpc

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/placement"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drplacementcontrols,verbs=get;list;watch;update
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drplacementcontrols/status,verbs=update
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drpolicies;drclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=managedclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

// applicationSetLook stands in for a watch on a kind that the hub may not have.
const applicationSetLook = 5 * time.Second

type reconciler struct {
	client client.Client
	// live reads past the cache.
	live     client.Reader
	recorder events.EventRecorder
	metrics  *metrics
	admins   tenancy.Admins
	// namespace is the hub manager's own.
	namespace string
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	drpc := &dr.DRPlacementControl{}
	if err := r.client.Get(ctx, request.NamespacedName, drpc); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	pass := *r
	pass.client = vouching(r.client, r.live, drpc)
	err := pass.step(ctx, drpc)
	if available := meta.FindStatusCondition(drpc.Status.Conditions, dr.ConditionAvailable); available != nil && available.Reason == string(dr.ReasonNamespaceNotFound) {
		return controller.Result(applicationSetLook, err)
	}
	return controller.Result(0, err)
}

func (r *reconciler) step(ctx context.Context, drpc *dr.DRPlacementControl) error {
	if r.refuseNewer(ctx, drpc) || drpc.DeletionTimestamp != nil && !controllerutil.ContainsFinalizer(drpc, dr.DRPCFinalizer) {
		return nil
	}
	if controllerutil.AddFinalizer(drpc, dr.DRPCFinalizer) {
		if err := r.client.Update(ctx, drpc); err != nil {
			return err
		}
	}
	facts, target, err := r.observe(ctx, drpc)
	if err != nil {
		return err
	}
	plan := decide.Decide(facts)
	if plan.Status.Protection != nil && !plan.Remove && facts.Placement.Usable && placement.Owner(target) != drpc.Name {
		if err := placement.SetOwner(ctx, r.client, target, drpc.Name); err != nil {
			return err
		}
	}
	if err := r.report(ctx, drpc, plan); err != nil {
		return err
	}
	if plan.Remove {
		return r.remove(ctx, drpc, facts, target)
	}
	return r.act(ctx, drpc, plan, target)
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
	if plan.Finished != nil {
		r.metrics.observe(*plan.Finished)
	}
	return nil
}

func (r *reconciler) act(ctx context.Context, drpc *dr.DRPlacementControl, plan decide.Plan, target placement.Placement) error {
	if plan.Undeploy {
		if err := target.Decide(ctx, r.client, ""); err != nil {
			return err
		}
	}
	// A cluster that can't be written to must not hold up the others, or the decision.
	var errs []error
	for _, order := range plan.Orders {
		errs = append(errs, r.send(ctx, drpc, order))
	}
	if plan.DeployTo != "" {
		errs = append(errs, target.Decide(ctx, r.client, plan.DeployTo))
	}
	return errors.Join(append(errs, r.watchGroups(ctx, drpc))...)
}

func (r *reconciler) remove(ctx context.Context, drpc *dr.DRPlacementControl, facts decide.Facts, target placement.Placement) error {
	if gone, err := r.recall(ctx, drpc, facts); !gone {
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
