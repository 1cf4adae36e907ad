package decide

import (
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// windDown runs before protection ends. It makes sure that the application runs on one cluster, with no stale copy elsewhere.
func (s *situation) windDown() conditions.Condition {
	if s.ledger.Live != nil {
		if s.Placement.Usable {
			s.noticeLostDecision()
		}
		if wait := s.endAction(); !wait.IsZero() {
			return wait
		}
		if wait := s.awaitSettled(); !wait.IsZero() {
			return wait
		}
	}
	if wait := s.endPolicyChange(); !wait.IsZero() {
		return wait
	}
	s.ledger.Teardown, s.ledger.Run = dr.TeardownReleasing, nil
	return s.release()
}

// endAction finishes a pending promotion that is going well, and withdraws any other.
func (s *situation) endAction() conditions.Condition {
	pending := s.ledger.Pending
	if pending == nil {
		return noWait
	}
	if pending.Cause != dr.CauseKeep && pending.Stage == dr.StagePromoting {
		wait, target := s.promote(), s.Clusters[pending.Cluster]
		if wait.IsZero() || (!wait.Stalled && target.Ready) {
			return wait
		}
	}
	if s.primaryGone() {
		return noWait
	}
	s.withdraw()
	return s.promote()
}

func (s *situation) awaitSettled() conditions.Condition {
	live := s.ledger.Live.Cluster
	if s.primaryGone() {
		return noWait
	}
	if s.Placement.Usable && !s.Placement.names(live) {
		return conditions.False(dr.ReasonActionUnderWay, "pointing the placement at %s", live)
	}
	if wait := s.awaitStart(); !wait.IsZero() {
		return wait
	}
	for _, name := range s.standbys() {
		if s.involved(name) {
			if wait := s.awaitStandby(name); !wait.IsZero() {
				return wait
			}
		}
	}
	return noWait
}

func (s *situation) release() conditions.Condition {
	if s.ledger.Teardown == dr.TeardownRemoving {
		return noWait
	}
	for _, name := range s.survivors() {
		if s.involved(name) {
			if _, wait := s.await(name, s.ledger.Epoch(), dr.StepRelease); !wait.IsZero() {
				return wait
			}
		}
	}
	s.ledger.Teardown = dr.TeardownRemoving
	return noWait
}

// involved reports whether the cluster may hold anything of this lineage.
func (s *situation) involved(name string) bool {
	cluster := s.Clusters[name]
	if s.ledger.Lineage == "" || cluster.foreign(s.ledger.Lineage) {
		return false
	}
	return cluster.Sent != nil || cluster.Report != nil || s.ledger.Live != nil
}
