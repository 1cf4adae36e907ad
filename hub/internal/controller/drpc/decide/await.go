package decide

import (
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// await returns the outcome of an order, and a condition until the cluster reports it done. A report for any other epoch, step
// or generation is ignored.
func (s *situation) await(name string, epoch dr.Epoch, step dr.Step) (dr.Outcome, conditions.Condition) {
	report := s.Clusters[name].current(s.ledger.Lineage)
	if report == nil || report.Spec.Order.Epoch != epoch || report.Spec.Order.Step != step {
		return dr.Outcome{}, s.noAnswer(name)
	}
	outcome := report.Status.Outcome
	switch {
	case outcome.Result == dr.Done:
		return outcome, noWait
	case !s.Clusters[name].Ready:
		return outcome, s.noAnswer(name)
	default:
		wait := conditions.False(outcome.Reason, "on %s: %s", name, outcome.Message)
		wait.Stalled = outcome.Result == dr.Blocked
		return outcome, wait
	}
}

// noAnswer explains why a cluster has not answered its order.
func (s *situation) noAnswer(name string) conditions.Condition {
	switch cluster := s.Clusters[name]; {
	case cluster.Lost:
		return conditions.Stalled(dr.ReasonClusterLost, "cluster %s is declared lost: fail over to another cluster", name)
	case cluster.foreign(s.ledger.Lineage):
		return s.foreignGroup(name)
	case !cluster.Ready:
		return s.silent(name)
	case cluster.LinkFault != "":
		return conditions.False(dr.ReasonWaitingForLink, "cluster %s gets no orders. %s", name, cluster.LinkFault)
	case cluster.Refused != "":
		return conditions.Stalled(dr.ReasonOrderRefused, "cluster %s refused its order: %s", name, cluster.Refused)
	case cluster.ViewFailure != "":
		return conditions.False(dr.ReasonWaitingForCluster, "the report of cluster %s can't be read: %s", name, cluster.ViewFailure)
	default:
		return s.orderSent(name)
	}
}

// awaitStandby waits until a cluster follows the live primary and holds nothing
// of an earlier epoch. It can leave that state only by a later order.
func (s *situation) awaitStandby(name string) conditions.Condition {
	epoch := s.ledger.Live.Epoch
	if pending := s.ledger.Pending; pending != nil && pending.Cluster == name {
		epoch = pending.Epoch
	}
	_, wait := s.await(name, epoch, dr.StepStandby)
	return wait
}

func (s *situation) awaitStandbys() conditions.Condition {
	for _, name := range s.standbys() {
		if wait := s.awaitStandby(name); !wait.IsZero() {
			return wait
		}
	}
	return noWait
}

// awaitWarmStandby waits until a standby's waiting volumes, if it needs any, hold a point of the live epoch.
func (s *situation) awaitWarmStandby(name string) conditions.Condition {
	primary, standby := s.Clusters[s.ledger.Live.Cluster].Report, s.Clusters[name].current(s.ledger.Lineage)
	switch {
	case standby == nil:
		return s.noAnswer(name)
	case primary == nil && !s.lacksPrimarySync():
		return s.noAnswer(s.ledger.Live.Cluster)
	case primary == nil:
		if standby.Status.MirroredPoint != nil {
			return noWait
		}
	case !s.DRPC.Spec.ProtectsObjects() &&
		!slices.ContainsFunc(primary.Status.ProtectedPVCs, func(pvc dr.ProtectedPVC) bool { return pvc.Method == dr.MethodMover }):
		return noWait
	}
	if problem := s.unmetCondition(name, standby, dr.ConditionDataProtected); !problem.IsZero() {
		return problem
	}
	if held := standby.Status.HeldPoint; held == nil || held.ID.Epoch() != s.ledger.Live.Epoch {
		return conditions.False(dr.ReasonWaitingForSync, "the volumes on %s hold no recovery point of epoch %d yet", name, s.ledger.Live.Epoch.Number)
	}
	return noWait
}

// awaitFence blocks a failover on shared storage for as long as the old primary could still write.
func (s *situation) awaitFence() conditions.Condition {
	source := s.ledger.Live.Cluster
	if s.ledger.Pending.Cause != dr.CauseFailover || !s.ledger.Replication.Synchronous() || s.Clusters[source].Fenced || source == s.ledger.Pending.Cluster {
		return noWait
	}
	return conditions.False(dr.ReasonWaitingForFencing, "cluster %s shares its storage, and could still write: set spec.clusterFence of DRCluster %[1]s "+
		"to Fenced, or to ManuallyFenced once you have cut it off yourself", source)
}

// awaitStart waits once for a new epoch's primary to restore and start the application's objects.
func (s *situation) awaitStart() conditions.Condition {
	if !s.ledger.Starting {
		return noWait
	}
	primary, report := s.ledger.Live.Cluster, s.primaryReport()
	if report == nil || report.Spec.Order.Step != dr.StepServe {
		return s.noAnswer(primary)
	}
	wait := s.unmetCondition(primary, report, dr.ConditionClusterDataReady)
	if s.ledger.Starting = !wait.IsZero(); !wait.IsZero() {
		wait.Stalled = report.Status.Outcome.Result == dr.Blocked
	}
	return wait
}

// awaitFirstReports waits for a report from every cluster that is up, since one may know a higher epoch than a restored hub.
func (s *situation) awaitFirstReports() conditions.Condition {
	for _, name := range s.survivors() {
		if cluster := s.Clusters[name]; cluster.Ready && !cluster.answered() && cluster.ViewFailure == "" {
			return s.noAnswer(name)
		}
	}
	return noWait
}

// primaryReport is the live primary's current report on its own epoch.
func (s *situation) primaryReport() *dr.VolumeReplicationGroup {
	live := s.ledger.Live
	report := s.Clusters[live.Cluster].current(s.ledger.Lineage)
	if report == nil || report.Spec.Order.Live == nil || report.Spec.Order.Live.Epoch != live.Epoch {
		return nil
	}
	return report
}

// lastSync returns the newest recovery point that the primary has reported as fully copied off its site. It must be of the
// live epoch, or the point that this epoch started from.
func (s *situation) lastSync() *dr.Point {
	live := s.ledger.Live
	cluster := s.Clusters[live.Cluster]
	if cluster.Report == nil || cluster.foreign(s.ledger.Lineage) {
		return nil
	}
	sync := cluster.Report.Status.LastGroupSync
	if sync == nil || (sync.ID != live.BasePoint && sync.ID.Epoch() != live.Epoch) {
		return nil
	}
	return sync
}
