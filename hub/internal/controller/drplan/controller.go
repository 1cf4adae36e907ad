// Package drplan moves the applications of a whole cluster, by the edits that a person would make.
package drplan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=drplans,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=lifeboat.io,resources=drplans/status,verbs=patch
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drplacementcontrols,verbs=get;list;watch;patch

// idAnnotation holds the plan's UID. It detects a re-applied copy of an earlier DRPlan, which would empty a cluster again.
const idAnnotation = "lifeboat.io/plan-id"

type reconciler struct {
	hub       client.Client
	admins    tenancy.Admins
	signer    *requester.Signer
	announcer agenttask.Announcer
	publisher conditions.Publisher
}

// Setup adds the controller and its metrics to the hub's manager.
func Setup(mgr manager.Manager, admins tenancy.Admins, signer *requester.Signer) error {
	r := &reconciler{hub: mgr.GetClient(), admins: admins, signer: signer, publisher: conditions.NewPublisher(mgr, lifeboatv1.ConditionFailed), announcer: agenttask.NewAnnouncer(mgr, "plan")}
	running := fleet.EnqueueMatching(r.hub, &lifeboatv1.DRPlanList{}, func(plan *lifeboatv1.DRPlan, _ client.Object) bool { return !plan.Status.Phase.Final() }, fleet.AllNamespaces)
	return errors.Join(
		metrics.RegisterEach(mgr.GetCache(), &lifeboatv1.DRPlanList{}, collect, applications, failure),
		controller.New(mgr, "drplan").
			For(&lifeboatv1.DRPlan{}).
			Watches(&dr.DRPlacementControl{}, running).
			Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile)),
	)
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.DRPlan) (time.Duration, error) {
	if stored.Status.Phase.Final() || stored.DeletionTimestamp != nil {
		return 0, nil
	}
	plan := stored.DeepCopy()
	if !metav1.HasAnnotation(plan.ObjectMeta, idAnnotation) && plan.Status.Phase == "" {
		metav1.SetMetaDataAnnotation(&plan.ObjectMeta, idAnnotation, string(plan.UID))
		return 0, client.IgnoreNotFound(r.patch(ctx, stored, plan))
	}
	f, err := r.observe(ctx, plan)
	if err != nil {
		return 0, err
	}
	if plan.Status.Phase == "" {
		plan.Status.RequestedBy, plan.Status.HubVersion = r.signer.Of(plan, requester.Object), version.String()
	}
	next := decide(plan, f)
	plan.Status = next.status
	agenttask.Conditions(&plan.Status.Conditions, plan.Status.Run(), false, plan.Generation)
	if err := agenttask.Store(ctx, r.hub, stored, plan); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	r.announcer.Announce(plan, plan.Spec.From, stored.Status.Run(), plan.Status.Run())
	return next.requeueAfter, r.order(ctx, plan, next.edits)
}

func (r *reconciler) observe(ctx context.Context, plan *lifeboatv1.DRPlan) (facts, error) {
	var applications dr.DRPlacementControlList
	f := facts{tenant: validation.Tenant(r.admins, plan.Namespace), now: time.Now()}
	f.narrowed = validation.Narrowed(r.admins, plan.Namespace, "spec.namespaces", plan.Spec.Namespaces)
	err := r.hub.List(ctx, &applications, client.InNamespace(f.tenant), client.UnsafeDisableDeepCopy)
	if f.applications = applications.Items; err == nil {
		f.sites, err = application.ReadSites(ctx, r.hub)
	}
	return f, err
}

// order makes every edit that it can: one that is refused holds up no other.
func (r *reconciler) order(ctx context.Context, plan *lifeboatv1.DRPlan, edits []edit) (failures error) {
	for _, e := range edits {
		edited := e.drpc.DeepCopy()
		edited.Spec = *e.spec
		r.signer.Delegate(edited, requester.Action, cmp.Or(plan.Status.RequestedBy.User, lifeboatv1.UnknownUser), requester.Via("DRPlan", plan))
		err := client.IgnoreNotFound(r.patch(ctx, e.drpc, edited))
		switch {
		case err == nil:
			r.publisher.Announce(edited, conditions.True("Planned", "DRPlan %s/%s edited the spec, to empty cluster %s", plan.Namespace, plan.Name, plan.Spec.From))
		case !controller.IsStale(err):
			err = fmt.Errorf("editing DRPlacementControl %s: %w", client.ObjectKeyFromObject(edited), err)
			r.publisher.Announce(plan, conditions.False("EditRefused", "%v", err))
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// patch fails if anyone, such as a person, has written the object since before was read.
func (r *reconciler) patch(ctx context.Context, before, after client.Object) error {
	return r.hub.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

var (
	applications = prometheus.NewDesc("lifeboat_plan_applications", "A DRPlan's applications, by their state.", []string{"obj_namespace", "obj_name", "state"}, nil)
	failure      = prometheus.NewDesc("lifeboat_plan_failure_timestamp_seconds", "When the DRPlan ended, if it failed wholly or in part.", []string{"obj_namespace", "obj_name"}, nil)
)

func collect(out metrics.Series, plan *lifeboatv1.DRPlan) {
	if ended := metrics.FailedAt(plan, plan.Status.Run()); ended != nil {
		out.Time(failure, ended, plan.Namespace, plan.Name)
	}
	counts := map[lifeboatv1.MoveState]float64{}
	for _, move := range plan.Status.Applications {
		counts[move.State]++
	}
	for state, n := range counts {
		out.Gauge(applications, n, plan.Namespace, plan.Name, string(state))
	}
}
