package metrics

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

var (
	byPhase, byCluster, bySchedule = []string{"obj_namespace", "cluster", "phase"}, []string{"cluster"}, []string{"obj_namespace", "obj_name"}

	backups     = prometheus.NewDesc("lifeboat_backups", "Backups on the hub.", byPhase, nil)
	restores    = prometheus.NewDesc("lifeboat_restores", "Restores on the hub.", byPhase, nil)
	queueLength = prometheus.NewDesc("lifeboat_backup_queue_length", "Backups that are Queued.", byCluster, nil)
	queueWait   = prometheus.NewDesc("lifeboat_backup_queue_wait_seconds", "How long the oldest Queued backup has waited.", byCluster, nil)
	active      = prometheus.NewDesc("lifeboat_backup_schedule_active", "1 unless the schedule is paused or stalled.", bySchedule, nil)
	stalled     = prometheus.NewDesc("lifeboat_backup_schedule_stalled", "1 if the schedule is not paused, and makes no good backups or can't copy them.", bySchedule, nil)
	lastSuccess = prometheus.NewDesc("lifeboat_backup_schedule_last_success_timestamp_seconds", "When its newest Completed backup that is not damaged ended, or 0.", bySchedule, nil)
	skipped     = prometheus.NewDesc("lifeboat_backup_schedule_skipped_total", "Ticks at which an earlier backup still waited.", bySchedule, nil)
)

// SetupBackups adds the collectors to the manager's metrics.
func SetupBackups(mgr manager.Manager) error {
	return errors.Join(
		ctrlmetrics.Registry.Register(Collector(func(ctx context.Context, out Series) { collect(ctx, mgr.GetCache(), out) }, backups, restores, queueLength, queueWait)),
		RegisterEach(mgr.GetCache(), &lifeboatv1.BackupScheduleList{}, collectSchedule, active, stalled, lastSuccess, skipped),
	)
}

func collect(ctx context.Context, cache client.Reader, out Series) {
	if list := (&lifeboatv1.BackupList{}); cache.List(ctx, list, client.UnsafeDisableDeepCopy) == nil {
		collectBackups(out, list.Items)
	}
	if list := (&lifeboatv1.RestoreList{}); cache.List(ctx, list, client.UnsafeDisableDeepCopy) == nil {
		counts := census{}
		for i := range list.Items {
			counts.add(list.Items[i].Namespace, list.Items[i].Status.Cluster, list.Items[i].Status.Phase)
		}
		counts.collect(out, restores)
	}
}

// census counts objects by the labels of byPhase.
type census map[[3]string]float64

func (c census) add(namespace, cluster string, phase lifeboatv1.Phase) {
	c[[3]string{namespace, cluster, string(cmp.Or(phase, lifeboatv1.PhaseNew))}]++
}

func (c census) collect(out Series, desc *prometheus.Desc) {
	for labels, count := range c {
		out.Gauge(desc, count, labels[:]...)
	}
}

func collectBackups(out Series, all []lifeboatv1.Backup) {
	counts, lengths, waits := census{}, map[string]float64{}, map[string]float64{}
	for i := range all {
		backup, cluster := &all[i], all[i].Status.Cluster
		counts.add(backup.Namespace, cluster, backup.Status.Phase)
		if backup.Status.Phase == lifeboatv1.PhaseQueued && backup.Spec.CopyOf == nil {
			lengths[cluster]++
			waits[cluster] = max(waits[cluster], time.Since(backup.CreationTimestamp.Time).Seconds())
		}
	}
	counts.collect(out, backups)
	for cluster, length := range lengths {
		out.Gauge(queueLength, length, cluster)
		out.Gauge(queueWait, waits[cluster], cluster)
	}
}

func collectSchedule(out Series, schedule *lifeboatv1.BackupSchedule) {
	out.Flag(active, meta.IsStatusConditionTrue(schedule.Status.Conditions, lifeboatv1.ConditionReady), schedule.Namespace, schedule.Name)
	out.Flag(stalled, !schedule.Spec.Paused && meta.IsStatusConditionFalse(schedule.Status.Conditions, lifeboatv1.ConditionReady), schedule.Namespace, schedule.Name)
	out.Time(lastSuccess, schedule.Status.LastSuccessfulTime, schedule.Namespace, schedule.Name)
	out.Counter(skipped, schedule.Status.Skipped, schedule.Namespace, schedule.Name)
}
