package decide

import (
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// windDown leaves the application running on one cluster, with no stale copy
// elsewhere, before protection ends.
func (s *situation) windDown() *Wait {
	if s.ledger.Live != nil {
		if s.Placement.Usable {
			s.noticeLostDecision()
		}
		if wait := s.endAction(); wait != nil {
			return wait
		}
		if wait := s.awaitRest(); wait != nil {
			return wait
		}
	}
	s.ledger.Teardown, s.ledger.Run = dr.TeardownReleasing, nil
	return s.release()
}

// endAction finishes a pending promotion that is going well, and withdraws any other.
func (s *situation) endAction() *Wait {
	pending := s.ledger.Pending
	if pending == nil {
		return nil
	}
	if pending.Cause != dr.CauseKeep && pending.Stage == dr.StagePromoting {
		wait, target := s.promote(), s.Clusters[pending.Cluster]
		if wait == nil || (!wait.OnPerson && target.Ready) {
			return wait
		}
	}
	if s.Clusters[s.ledger.Live.Cluster].Lost {
		return nil
	}
	s.withdraw()
	return s.promote()
}

func (s *situation) awaitRest() *Wait {
	live := s.ledger.Live.Cluster
	if s.Clusters[live].Lost {
		return nil
	}
	if s.Placement.Usable && !s.Placement.names(live) {
		return waitFor(dr.ReasonActionUnderWay, "pointing the placement at %s", live)
	}
	if wait := s.awaitStart(); wait != nil {
		return wait
	}
	for _, name := range s.standbys() {
		if s.involved(name) {
			if wait := s.awaitStandby(name); wait != nil {
				return wait
			}
		}
	}
	return nil
}

func (s *situation) release() *Wait {
	if s.ledger.Teardown == dr.TeardownRemoving {
		return nil
	}
	for _, name := range s.survivors() {
		if s.involved(name) {
			if _, wait := s.await(name, s.ledger.Epoch(), dr.StepRelease); wait != nil {
				return wait
			}
		}
	}
	s.ledger.Teardown = dr.TeardownRemoving
	return nil
}

// involved reports whether the cluster may hold anything of this lineage.
func (s *situation) involved(name string) bool {
	cluster := s.Clusters[name]
	if s.ledger.Lineage == "" || cluster.foreign(s.ledger.Lineage) {
		return false
	}
	return cluster.Sent != nil || cluster.Report != nil || s.ledger.Live != nil
}
