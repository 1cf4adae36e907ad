package drdrill

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupschedule"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	maxEarlier = 10
	// reportTimeout is how long after its time-out a run may take to clean up and report.
	reportTimeout = 10 * time.Minute
)

// facts are all that a decision rests on.
type facts struct {
	// drpc is nil if there is none.
	drpc  *dr.DRPlacementControl
	sites map[string]agenttask.Site
	// requester is who asked for the drill.
	requester lifeboatv1.Requester
	now       time.Time
}

// decide updates the drill's status as far as it can without a report from an agent. It returns when the next timeout or
// scheduled run is due, if any.
func decide(drill *lifeboatv1.DRDrill, f facts) (requeueAfter time.Time) {
	status := &drill.Status
	status.ObservedGeneration = drill.Generation
	if due := updateSchedule(drill, f.now); due && (status.Phase == "" || status.Phase.Final()) {
		if status.Phase.Final() {
			status.Earlier = slices.Insert(status.Earlier[:min(len(status.Earlier), maxEarlier-1)], 0, status.DrillRun)
		}
		status.DrillRun = lifeboatv1.DrillRun{Run: lifeboatv1.Run{Phase: lifeboatv1.PhaseQueued, StartTime: new(metav1.NewTime(f.now))}}
	}
	deadline := cmp.Or(status.StartTime, &metav1.Time{}).Add(drill.Spec.Timeout.Or(lifeboatv1.DefaultDrillTimeout))
	switch {
	case status.Phase == lifeboatv1.PhaseQueued:
		noteRun(drill, f)
		start(drill, f, deadline)
	case status.Phase.Admitted():
		deadline = deadline.Add(reportTimeout)
		interrupt(status, f, deadline)
	}
	if status.Phase != "" && !status.Phase.Final() {
		requeueAfter = deadline
	}
	if next := status.NextScheduleTime; next != nil && (requeueAfter.IsZero() || next.Time.Before(requeueAfter)) {
		requeueAfter = next.Time
	}
	return requeueAfter
}

// updateSchedule sets the schedule's times and its Ready condition, and reports whether a run is due. The caller skips a run
// that is due while another is under way.
func updateSchedule(drill *lifeboatv1.DRDrill, now time.Time) bool {
	status, text := &drill.Status, drill.Spec.Schedule
	status.NextScheduleTime = nil
	ready := conditions.True("Once", "It runs once")
	defer func() { ready.Set(&status.Conditions, lifeboatv1.ConditionReady, drill.Generation) }()
	if text == "" {
		// One that came from a lost hub has had its run there.
		return status.Phase == "" && drill.Annotations[lifeboatv1.AnnotationRestoredFrom] == ""
	}
	due, next, err := backupschedule.Due(text, cmp.Or(status.LastScheduleTime, &drill.CreationTimestamp).Time, now)
	if err != nil {
		ready = conditions.False("Invalid", "spec.schedule: %v: write five cron fields, as in \"0 4 * * 0\"", err)
		return false
	}
	ready = conditions.True("Active", "It runs on schedule")
	if !next.IsZero() {
		status.NextScheduleTime = new(metav1.NewTime(next))
	}
	if !due.IsZero() {
		status.LastScheduleTime = new(metav1.NewTime(due))
	}
	return !due.IsZero()
}

func start(drill *lifeboatv1.DRDrill, f facts, deadline time.Time) {
	status, faults := &drill.Status, validation.Drill(drill.Spec)
	cluster, waiting := choose(drill.Spec, f, &faults)
	gap := knownGap(f.drpc)
	switch {
	case len(faults) > 0:
		agenttask.End(&status.Run, lifeboatv1.PhaseFailedValidation, faults.String(), f.now)
	case gap != "":
		agenttask.End(&status.Run, lifeboatv1.PhaseFailed, "The application would not come back whole: "+gap, f.now)
	case cluster != "":
		status.Phase, status.Message, status.StartTime = lifeboatv1.PhaseReadyToStart, "", new(metav1.NewTime(f.now))
		status.Cluster, status.Task = cluster, agenttask.Reference(cluster, "drill", drill, drill.ResourceVersion)
	case f.now.Before(deadline):
		status.Message = waiting
	default:
		agenttask.End(&status.Run, lifeboatv1.PhaseFailed, "It could not start in time. "+waiting, f.now)
	}
}

// knownGap says what the application is already known to lack. Waiting does not mend it, and the standby may not see it:
// a point does not list the volumes that a GitOps tool's workload mounts.
func knownGap(drpc *dr.DRPlacementControl) string {
	if unsettled(drpc) != "" {
		return ""
	}
	for _, condition := range drpc.Status.Conditions {
		reason := dr.Reason(condition.Reason)
		// While Protected says NotCrashConsistent, a failover may still have a consistent point, which the drill then tries.
		if condition.Status == metav1.ConditionFalse && (reason == dr.ReasonDataNotCaptured || reason == dr.ReasonOwnersChanged || reason == dr.ReasonNotGranted ||
			reason == dr.ReasonNotCrashConsistent && condition.Type == dr.ConditionPeerReady) {
			return condition.Message
		}
	}
	return ""
}

// choose returns the standby to drill on, or says what is awaited.
func choose(spec lifeboatv1.DRDrillSpec, f facts, faults *validation.Faults) (cluster, waiting string) {
	if f.drpc == nil {
		faults.Add("spec.drpcRef", "this namespace has no DRPlacementControl %q: create the DRDrill beside the application's", spec.DRPCRef.Name)
		return "", ""
	}
	if reason := unsettled(f.drpc); reason != "" {
		return "", "Waiting, since " + reason
	}
	ledger := f.drpc.Status.Protection
	standbys := application.Standbys(f.drpc)
	if spec.Cluster != "" {
		if !slices.Contains(standbys, spec.Cluster) {
			faults.Add("spec.cluster", "%s is no standby of the application, which runs on %s: name %s, or none", spec.Cluster, ledger.Live.Cluster, strings.Join(standbys, " or "))
		}
		standbys = []string{spec.Cluster}
	}
	if peer := conditions.Of(f.drpc.Status.Conditions, dr.ConditionPeerReady); !peer.IsTrue() {
		return "", "Waiting for a standby to hold a recovery point: " + peer.Message
	}
	for _, name := range standbys {
		site := f.sites[name]
		if site == (agenttask.Site{}) {
			return name, ""
		}
		waiting = cmp.Or(waiting, site.Silent, site.Gone)
	}
	return "", waiting
}

// unsettled says why the application can't be drilled now, if that is so.
func unsettled(drpc *dr.DRPlacementControl) string {
	if drpc == nil || drpc.DeletionTimestamp != nil {
		return "the application is no longer protected"
	}
	ledger, destination := drpc.Status.Protection, application.Target(drpc)
	switch {
	case ledger == nil || ledger.Live == nil:
		return "the application is not protected yet"
	case application.AwaitsPrimary(drpc):
		return "the hub can't reach the application's primary, " + ledger.Live.Cluster
	case ledger.Pending != nil, destination != "" && destination != ledger.Live.Cluster:
		return "a real action has the application"
	}
	return ""
}

// interrupt ends a run without waiting for its agent. The task is then deleted, which stops it and cleans up.
func interrupt(status *lifeboatv1.DRDrillStatus, f facts, deadline time.Time) {
	switch reason := unsettled(f.drpc); {
	case reason != "":
		agenttask.End(&status.Run, lifeboatv1.PhaseCancelled, "Cancelled, since "+reason, f.now)
	case status.Task == nil || f.drpc.Status.Protection.Live.Cluster == status.Cluster:
		agenttask.End(&status.Run, lifeboatv1.PhaseCancelled, "Cancelled, since the application has moved to "+status.Cluster, f.now)
	case !f.now.Before(deadline):
		agenttask.End(&status.Run, lifeboatv1.PhaseFailed, fmt.Sprintf("Cluster %s reported no end in time. %s", status.Cluster, status.Message), f.now)
	}
}
