package metrics

import (
	"cmp"
	"context"
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

var (
	byBucket, byChore = []string{"bucket"}, []string{"bucket", "chore"}
	byLink, byObject  = []string{"cluster", "link"}, []string{"obj_namespace", "obj_name"}

	bucketReady  = prometheus.NewDesc("lifeboat_bucket_ready", "1 if the agents that use the bucket can write, read and delete in it.", byBucket, nil)
	keeperReady  = prometheus.NewDesc("lifeboat_bucket_keeper_ready", "1 if a ready cluster looks after the bucket.", byBucket, nil)
	choreFailing = prometheus.NewDesc("lifeboat_bucket_chore_failing", "1 if the keeper's last try of Retention or Maintenance failed.", byChore, nil)
	choreDone    = prometheus.NewDesc("lifeboat_bucket_chore_last_done_timestamp_seconds", "When the chore last had work and finished it.", byChore, nil)

	agentReady = prometheus.NewDesc("lifeboat_agent_ready", "1 if the hub hears the agent's heartbeat. A cluster that is declared lost has no series.", byLink, nil)
	linkUp     = prometheus.NewDesc("lifeboat_link_up", "1 if the hub's orders reach the cluster, by the hub's own probe of the direct link or of the klusterlet.", byLink, nil)

	peerReady      = prometheus.NewDesc("lifeboat_application_peer_ready", "1 if a standby holds a whole point of the live epoch.", byObject, nil)
	workloadsReady = prometheus.NewDesc("lifeboat_application_workloads_ready", "1 if the application runs on its live primary.", byObject, nil)
	lateAfter      = prometheus.NewDesc("lifeboat_application_late_after_seconds", "The age at which its data is late. Shared storage has no series.", byObject, nil)
	waitsForUser   = prometheus.NewDesc("lifeboat_application_waits_for_user", "1 if the DRPlacementControl can't go on without a person.", byObject, nil)
	actionStart    = prometheus.NewDesc("lifeboat_action_start_timestamp_seconds", "When the failover or relocation that is under way began.",
		[]string{"obj_namespace", "obj_name", "action"}, nil)

	backupFailure = prometheus.NewDesc("lifeboat_backup_last_failure_timestamp_seconds", "When the newest Backup that failed, wholly or in part, ended.",
		[]string{"obj_namespace", "cluster"}, nil)
	restoreFailure = prometheus.NewDesc("lifeboat_restore_last_failure_timestamp_seconds", "When the newest Restore that failed, wholly or in part, ended.",
		[]string{"obj_namespace", "cluster"}, nil)
)

// SetupFleet adds the collectors to the manager's metrics.
func SetupFleet(mgr manager.Manager) error {
	return errors.Join(
		ctrlmetrics.Registry.Register(fleetCollector(func(ctx context.Context) (*fleet.Fleet, error) { return fleet.Read(ctx, mgr.GetCache()) })),
		ctrlmetrics.Registry.Register(faultCollector(mgr.GetCache())),
	)
}

func fleetCollector(read func(context.Context) (*fleet.Fleet, error)) prometheus.Collector {
	return Collector(func(ctx context.Context, out Series) {
		f, err := read(ctx)
		if err != nil {
			return
		}
		for _, bucket := range f.Buckets {
			collectBucket(out, bucket)
		}
		for name, cluster := range f.Clusters {
			if site := f.DRClusters[name]; site == nil || !site.Spec.Lost {
				collectCluster(out, cluster)
			}
		}
		for i := range f.Applications {
			collectApplication(out, &f.Applications[i])
		}
		failedBackups, failedRestores := failures{}, failures{}
		for i := range f.Backups {
			failedBackups.add(&f.Backups[i], f.Backups[i].Status.Cluster, f.Backups[i].Status.Run)
		}
		for i := range f.Restores {
			failedRestores.add(&f.Restores[i], f.Restores[i].Status.Cluster, f.Restores[i].Status.Run)
		}
		failedBackups.collect(out, backupFailure)
		failedRestores.collect(out, restoreFailure)
	}, bucketReady, keeperReady, choreFailing, choreDone, agentReady, linkUp, peerReady, workloadsReady, lateAfter, waitsForUser, actionStart, backupFailure, restoreFailure)
}

func collectBucket(out Series, bucket *lifeboatv1.BackupBucket) {
	out.Flag(bucketReady, meta.IsStatusConditionTrue(bucket.Status.Conditions, lifeboatv1.ConditionReady), bucket.Name)
	out.Flag(keeperReady, meta.IsStatusConditionTrue(bucket.Status.Conditions, lifeboatv1.ConditionScheduled), bucket.Name)
	for _, chore := range bucket.Status.Chores {
		out.Flag(choreFailing, chore.Failure != "", bucket.Name, string(chore.Name))
		if chore.LastDone != nil {
			out.Time(choreDone, chore.LastDone, bucket.Name, string(chore.Name))
		}
	}
}

// collectCluster leaves out the ManagedClusters that Lifeboat does not serve.
func collectCluster(out Series, cluster *clusterv1.ManagedCluster) {
	conditions := cluster.Status.Conditions
	if meta.FindStatusCondition(conditions, lifeboatv1.ConditionAgentReady) == nil || cluster.DeletionTimestamp != nil {
		return
	}
	link := "pull"
	if fleet.HasDirectLink(cluster) {
		link = "direct"
	}
	out.Flag(agentReady, meta.IsStatusConditionTrue(conditions, lifeboatv1.ConditionAgentReady), cluster.Name, link)
	out.Flag(linkUp, fleet.Link(cluster).IsTrue(), cluster.Name, link)
}

func collectApplication(out Series, drpc *dr.DRPlacementControl) {
	status := &drpc.Status
	out.Flag(peerReady, meta.IsStatusConditionTrue(status.Conditions, dr.ConditionPeerReady), drpc.Namespace, drpc.Name)
	out.Flag(workloadsReady, meta.IsStatusConditionTrue(status.Conditions, dr.ConditionWorkloadsReady), drpc.Namespace, drpc.Name)
	if late := status.LateAfter(); late > 0 {
		out.Gauge(lateAfter, late.Seconds(), drpc.Namespace, drpc.Name)
	}
	out.Flag(waitsForUser, status.Phase == dr.PhaseWaitForUser || status.Progression == dr.ProgressionPaused ||
		status.CleanUpBlocked() || status.Progression == dr.ProgressionWaitForFencing, drpc.Namespace, drpc.Name)
	if ledger := status.Protection; ledger != nil && ledger.Run != nil && ledger.Run.Action != "" {
		out.Time(actionStart, new(metav1.Time(ledger.Run.StartTime)), drpc.Namespace, drpc.Name, string(ledger.Run.Action))
	}
}

// failures holds when the newest failed run ended, by namespace and cluster. It gives a time rather than a count, since a
// counter hides its first failure and forgets at a restart.
type failures map[[2]string]*metav1.Time

func (f failures) add(object metav1.Object, cluster string, run lifeboatv1.Run) {
	if ended, labels := FailedAt(object, run), [2]string{object.GetNamespace(), cluster}; ended != nil && (f[labels] == nil || f[labels].Before(ended)) {
		f[labels] = ended
	}
}

func (f failures) collect(out Series, desc *prometheus.Desc) {
	for labels, ended := range f {
		out.Time(desc, ended, labels[:]...)
	}
}

// FailedAt is when a run ended, if it failed wholly or in part. Otherwise it is nil.
func FailedAt(object metav1.Object, run lifeboatv1.Run) *metav1.Time {
	if !run.Phase.Final() || run.Phase == lifeboatv1.PhaseCompleted || run.Phase == lifeboatv1.PhaseCancelled {
		return nil
	}
	return cmp.Or(run.CompletionTime, new(object.GetCreationTimestamp()))
}
