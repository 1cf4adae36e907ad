package agenttask

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	// MaxWarnings is how many a status holds.
	MaxWarnings = 50
	// maxMessage is within what a condition holds.
	maxMessage = 8192
)

// End gives a run a final phase that no agent has reported.
func End(run *lifeboatv1.Run, phase lifeboatv1.Phase, message string, now time.Time) {
	run.Phase, run.Message, run.Progress.Step = phase, conditions.Clip(message, maxMessage), ""
	run.CompletionTime = new(metav1.NewTime(now))
}

// ApplyReport copies a report into a run. A phase never goes back, and a final one never changes.
func ApplyReport(run *lifeboatv1.Run, report Report, now time.Time) {
	if run.Phase.Final() {
		return
	}
	reported := report.Status.Run
	run.StartTime, run.Progress, run.Member = cmp.Or(reported.StartTime, run.StartTime), cmp.Or(reported.Progress, run.Progress), cmp.Or(reported.Member, run.Member)
	for _, warning := range reported.Warnings {
		if len(run.Warnings) < MaxWarnings && !slices.Contains(run.Warnings, warning) {
			run.Warnings = append(run.Warnings, warning)
		}
	}
	if reported.Phase.Final() {
		End(run, reported.Phase, reported.Message, now)
		run.CompletionTime, run.LockedUntil = cmp.Or(reported.CompletionTime, run.CompletionTime), reported.LockedUntil
		run.Volumes = reported.Volumes
		return
	}
	if reported.Phase == lifeboatv1.PhaseInProgress {
		run.Phase, run.Member = reported.Phase, reported.Member
	}
	run.Message = conditions.Clip(cmp.Or(report.Waiting, reported.Message), maxMessage)
}

// Conditions derives Failed and Scheduled from a run. A database's run has Scheduled even while it has no member.
func Conditions(list *[]metav1.Condition, run lifeboatv1.Run, database bool, generation int64) {
	switch {
	case run.Phase == lifeboatv1.PhaseCompleted:
		conditions.False(string(run.Phase), "All that was asked for is done").Set(list, lifeboatv1.ConditionFailed, generation)
	case run.Phase.Final():
		conditions.True(string(run.Phase), "%s", cmp.Or(run.Message, string(run.Phase))).Set(list, lifeboatv1.ConditionFailed, generation)
	}
	switch {
	case run.Member != nil:
		conditions.True("MemberChosen", "Runs in container %s of pod %s/%s", run.Member.Container, run.Member.Namespace, run.Member.Pod).
			Set(list, lifeboatv1.ConditionScheduled, generation)
	case database && run.Phase == lifeboatv1.PhaseInProgress:
		conditions.False("WaitingForMember", "%s", cmp.Or(run.Message, run.Progress.Step, "Waiting for a ready member of the database")).
			Set(list, lifeboatv1.ConditionScheduled, generation)
	}
}

// Announcer records what is new in a stored status, as Events and metrics.
type Announcer struct {
	publisher conditions.Publisher
	ended     *prometheus.CounterVec
	durations *prometheus.HistogramVec
}

// NewAnnouncer returns the Announcer of a noun such as "backup". Like any metric's name, a noun may be used only once.
func NewAnnouncer(mgr manager.Manager, noun string) Announcer {
	a := Announcer{
		publisher: conditions.NewPublisher(mgr, lifeboatv1.ConditionFailed),
		ended: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "lifeboat_" + noun + "s_ended_total", Help: "The " + noun + "s that have ended, by their final phase.",
		}, []string{"cluster", "phase"}),
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "lifeboat_" + noun + "_duration_seconds", Help: "How long each Completed " + noun + " ran on its cluster.",
			Buckets: prometheus.ExponentialBuckets(1, 3, 11),
		}, []string{"cluster"}),
	}
	ctrlmetrics.Registry.MustRegister(a.ended, a.durations)
	return a
}

// Announce records Events for a newly chosen database member and for the end of a run, with its warnings.
func (a Announcer) Announce(object client.Object, cluster string, before, after lifeboatv1.Run) {
	if member := after.Member; member != nil && (before.Member == nil || *before.Member != *member) {
		a.publisher.Announce(object, conditions.True(lifeboatv1.ConditionScheduled, "Runs in pod %s/%s on cluster %s", member.Namespace, member.Pod, cluster))
	}
	if before.Phase.Final() || !after.Phase.Final() {
		return
	}
	a.ended.WithLabelValues(cluster, string(after.Phase)).Inc()
	if len(after.Warnings) > 0 {
		a.publisher.Announce(object, conditions.False("Warnings", "%s", strings.Join(after.Warnings, "; ")))
	}
	if after.Phase != lifeboatv1.PhaseCompleted {
		a.publisher.Announce(object, conditions.False(string(after.Phase), "%s", cmp.Or(after.Message, string(after.Phase))))
		return
	}
	a.publisher.Announce(object, conditions.True(string(after.Phase), "Completed on cluster %s", cluster))
	if after.StartTime != nil && after.CompletionTime != nil {
		a.durations.WithLabelValues(cluster).Observe(after.CompletionTime.Sub(after.StartTime.Time).Seconds())
	}
}

// Store writes object's status if it differs from stored's, under an optimistic lock.
func Store(ctx context.Context, hub client.Client, stored, object client.Object) error {
	if equality.Semantic.DeepEqual(stored, object) {
		return nil
	}
	return hub.Status().Patch(ctx, object, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
}
