package decide

import (
	"cmp"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// keepsUnreachablePrimary reports whether all that is pending is the epoch that keeps the application where it is, on a cluster that
// can't take the order. That is so on a new hub whose primary is dead, and after an action away from a dead primary was withdrawn.
// Nothing is under way then, however long it lasts.
func (s *situation) keepsUnreachablePrimary() bool {
	if s.ledger == nil || s.ledger.Pending == nil || s.ledger.Pending.Cause != dr.CauseKeep || s.ledger.Teardown != "" {
		return false
	}
	primary := s.Clusters[s.ledger.Live.Cluster]
	return !primary.Ready || primary.Lost || primary.LinkFault != ""
}

// restsOnUnreachablePrimary also requires that the spec asks for no move.
func (s *situation) restsOnUnreachablePrimary() bool {
	return s.keepsUnreachablePrimary() && cmp.Or(s.target(), s.ledger.Live.Cluster) == s.ledger.Live.Cluster
}

// lacksPrimarySync reports whether only the standbys can tell what a failover would lose.
func (s *situation) lacksPrimarySync() bool {
	return s.keepsUnreachablePrimary() && s.lastSync() == nil
}

// adoptStandbySync promises the newest point that a standby has, while the primary reports none.
func (s *situation) adoptStandbySync() {
	if !s.lacksPrimarySync() {
		return
	}
	for _, name := range s.standbys() {
		if cluster := s.Clusters[name]; cluster.Report != nil && !cluster.foreign(s.ledger.Lineage) {
			s.promise(cluster.Report.Status.HeldPoint)
			s.promise(cluster.Report.Status.MirroredPoint)
		}
	}
}

// promise takes a point for the last sync, if a failover would start from it unasked and no newer one is promised.
func (s *situation) promise(point *dr.Point) {
	if point == nil || point.ID == "" || point.ID.Before(s.ledger.LastSync) {
		return
	}
	consistent := !point.NotCrashConsistent || s.DRPC.Spec.Accept.Has(lifeboatv1.GapNotCrashConsistent)
	if live := s.ledger.Live; point.ID.Epoch() == live.Epoch && consistent || point.ID == live.BasePoint {
		s.ledger.LastSync, s.adopted = point.ID, point
	}
}

// keepsVoidOrder explains a standby that can't be ordered back to the live epoch, since an order never goes back.
func (s *situation) keepsVoidOrder(name string) conditions.Condition {
	report, live := s.Clusters[name].current(s.ledger.Lineage), s.ledger.Live
	if !s.keepsUnreachablePrimary() || report == nil || report.Spec.Order.Epoch.Number <= live.Epoch.Number {
		return noWait
	}
	return conditions.False(dr.ReasonWaitingForCluster, "cluster %s keeps the order of a withdrawn action until %s is back, and can still be failed over to", name, live.Cluster)
}

// expectedPrimary is where a spec with no action says that the application runs. The annotation counts only for the first adoption.
func (s *situation) expectedPrimary() (cluster, source string) {
	before := s.DRPC.Status.Protection
	if last := s.DRPC.Annotations[dr.LastPrimaryAnnotation]; last != "" && (before == nil || before.Live == nil || before.HeldGeneration != 0) {
		return last, "the lost hub last knew it on "
	}
	return s.DRPC.Spec.PreferredCluster, "the spec has no action and prefers "
}
