package agenttask

import (
	"cmp"
	"context"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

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
