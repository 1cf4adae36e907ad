// Package drdrill has a standby run each DRDrill, once or on schedule, and makes
// one for each DRPlacementControl that asks for a dry run.
package drdrill

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=drdrills,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=lifeboat.io,resources=drdrills/status,verbs=patch

type reconciler struct {
	hub       client.Client
	live      client.Reader
	signer    *requester.Signer
	tasks     agenttask.Dispatcher
	announcer agenttask.Announcer
	schedules conditions.Publisher
}

// Setup adds the controllers and their metrics to the hub's manager. A drill
// reaches only the application beside it, so tenancy asks nothing more of it.
func Setup(mgr manager.Manager, signer *requester.Signer) error {
	r := &reconciler{
		hub: mgr.GetClient(), live: mgr.GetAPIReader(), signer: signer, tasks: agenttask.NewDispatcher(mgr),
		announcer: agenttask.NewAnnouncer(mgr, "drill"), schedules: conditions.NewPublisher(mgr, lifeboatv1.ConditionReady),
	}
	running := func(drill *lifeboatv1.DRDrill, _ client.Object) bool { return !drill.Status.Phase.Final() }
	naming := fleet.EnqueueMatching(r.hub, &lifeboatv1.DRDrillList{}, func(drill *lifeboatv1.DRDrill, drpc client.Object) bool {
		return drill.Spec.DRPCRef.Name == drpc.GetName() && running(drill, drpc)
	})
	return errors.Join(
		metrics.RegisterEach(mgr.GetCache(), &lifeboatv1.DRDrillList{}, collect, failed, lastSuccess, recovery, dataAge),
		setupDryRuns(mgr, signer),
		agenttask.Watch(controller.New(mgr, "drdrill"), agenttask.KindDrill, fleet.EnqueueMatching(r.hub, &lifeboatv1.DRDrillList{}, running)).
			For(&lifeboatv1.DRDrill{}).
			Watches(&dr.DRPlacementControl{}, naming).
			Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile)),
	)
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.DRDrill) (time.Duration, error) {
	f, err := r.observe(ctx, stored)
	if err != nil {
		return 0, err
	}
	drill := stored.DeepCopy()
	status, requeueAfter := &drill.Status, decide(drill, f)
	if stored.Status.Phase.Admitted() && status.Phase.Admitted() {
		if err := r.follow(ctx, drill, f); err != nil {
			return 0, err
		}
	}
	if status.Phase.Final() {
		status.Task = nil
	}
	if status.Phase == lifeboatv1.PhaseCompleted {
		status.LastSuccessfulTime = status.CompletionTime
	}
	agenttask.Conditions(&status.Conditions, status.Run, false, drill.Generation)
	if err := agenttask.Store(ctx, r.hub, stored, drill); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	r.schedules.AnnounceFaults(drill, stored.Status.Conditions, status.Conditions)
	before := stored.Status.Run
	if !before.StartTime.Equal(status.StartTime) {
		before = lifeboatv1.Run{} // Another run has begun, and may have ended at once.
	}
	r.announcer.Announce(drill, status.Cluster, before, status.Run)
	if requeueAfter.IsZero() {
		return 0, nil
	}
	return max(time.Until(requeueAfter), time.Millisecond), nil
}

func (r *reconciler) observe(ctx context.Context, drill *lifeboatv1.DRDrill) (facts, error) {
	f := facts{sites: map[string]agenttask.Site{}, requester: r.signer.Of(drill, requester.Object), now: time.Now()}
	drpc, key := &dr.DRPlacementControl{}, client.ObjectKey{Namespace: drill.Namespace, Name: drill.Spec.DRPCRef.Name}
	err := r.hub.Get(ctx, key, drpc)
	if apierrors.IsNotFound(err) {
		// The two are often applied together.
		err = r.live.Get(ctx, key, drpc)
	}
	if err != nil {
		return f, client.IgnoreNotFound(err)
	}
	if f.drpc = drpc; drpc.Status.Protection != nil {
		for _, cluster := range drpc.Status.Protection.Clusters {
			if f.sites[cluster.Name], err = agenttask.SiteOf(ctx, r.hub, cluster.Name); err != nil {
				break
			}
		}
	}
	return f, err
}

func (r *reconciler) follow(ctx context.Context, drill *lifeboatv1.DRDrill, f facts) error {
	status, ledger := &drill.Status, f.drpc.Status.Protection
	spec := lifeboatv1.AgentTaskSpec{Drill: &lifeboatv1.DrillOrder{
		Namespace: f.drpc.GroupNamespace(), Name: f.drpc.Name, Lineage: ledger.Lineage, Check: drill.Spec.Check, Timeout: drill.Spec.Timeout,
	}}
	for _, cluster := range ledger.Clusters {
		if cluster.Name == status.Cluster {
			spec.Bucket = cluster.S3ProfileName
		}
	}
	report, err := r.tasks.Drive(ctx, drill, agenttask.Order{Ref: status.Task, Started: status.Phase == lifeboatv1.PhaseInProgress, Spec: spec})
	if err != nil {
		return err
	}
	agenttask.ApplyReport(&status.Run, report, f.now)
	if result := report.Status.Drill; result != nil {
		status.DrillResult = *result
	}
	return nil
}

var (
	byDrill = []string{"obj_namespace", "obj_name"}

	failed      = prometheus.NewDesc("lifeboat_drill_failed", "1 if the newest run that was not cancelled has failed, or the schedule is not valid.", byDrill, nil)
	lastSuccess = prometheus.NewDesc("lifeboat_drill_last_success_timestamp_seconds", "When the newest Completed run ended, or 0.", byDrill, nil)
	recovery    = prometheus.NewDesc("lifeboat_drill_recovery_seconds", "The recovery time of the newest run that was not cancelled.", byDrill, nil)
	dataAge     = prometheus.NewDesc("lifeboat_drill_data_age_seconds", "The age of the point that this run restored.", byDrill, nil)
)

func collect(out metrics.Series, drill *lifeboatv1.DRDrill) {
	for desc, value := range gauges(&drill.Status) {
		out.Gauge(desc, value, drill.Namespace, drill.Name)
	}
}

func gauges(status *lifeboatv1.DRDrillStatus) map[*prometheus.Desc]float64 {
	values := map[*prometheus.Desc]float64{failed: 0, lastSuccess: 0}
	if last := status.LastSuccessfulTime; last != nil {
		values[lastSuccess] = float64(last.Unix())
	}
	if meta.IsStatusConditionFalse(status.Conditions, lifeboatv1.ConditionReady) {
		values[failed] = 1
	}
	runs := append([]lifeboatv1.DrillRun{status.DrillRun}, status.Earlier...)
	at := slices.IndexFunc(runs, func(run lifeboatv1.DrillRun) bool { return run.Phase.Final() && run.Phase != lifeboatv1.PhaseCancelled })
	if at < 0 {
		return values
	}
	run := runs[at]
	if run.Phase != lifeboatv1.PhaseCompleted {
		values[failed] = 1
	}
	if run.RecoveryTime != nil {
		values[recovery] = run.RecoveryTime.Seconds()
	}
	if run.DataAge != nil {
		values[dataAge] = run.DataAge.Seconds()
	}
	return values
}
