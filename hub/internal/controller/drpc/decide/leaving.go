package decide

import (
	"cmp"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// leave begins to take a cluster out of the application. A release would let an old copy run on, so a cluster that may have
// one is a standby until it has none.
func (s *situation) leave(member dr.PolicyCluster, mayHaveCopy bool) {
	leaving := dr.LeavingCluster{PolicyCluster: member}
	if !mayHaveCopy {
		leaving.Teardown = dr.TeardownReleasing
	}
	s.ledger.Leaving = append(s.ledger.Leaving, leaving)
}

// releaseLeaving takes each leaving cluster as far as it can go, and returns what the first waits for.
func (s *situation) releaseLeaving() (first conditions.Condition) {
	var left []dr.LeavingCluster
	for _, leaving := range s.ledger.Leaving {
		if wait := s.releaseOne(&leaving); !wait.IsZero() {
			if left = append(left, leaving); s.Clusters[leaving.Name].Lost && leaving.Teardown == "" {
				continue // Nothing waits for it. Its order stays, to stop its old copy should it return all the same.
			}
			first = cmp.Or(first, conditions.False(dr.ReasonChangingPolicy, "DRPolicy %s is in force, and cluster %s has yet to leave: %s", s.ledger.Policy, leaving.Name, wait.Message))
		}
	}
	s.ledger.Leaving = left
	return first
}

func (s *situation) releaseOne(leaving *dr.LeavingCluster) conditions.Condition {
	cluster := s.Clusters[leaving.Name]
	unordered := cluster.Sent == nil && (cluster.Report == nil && leaving.Teardown != "" || cluster.Absent)
	// Only a cluster that has not stood by in the live epoch can have an old copy.
	gone := cluster.Lost && (leaving.Teardown != "" || s.deleting() || s.awaitStandby(leaving.Name).IsZero())
	if gone || unordered || cluster.foreign(s.ledger.Lineage) {
		leaving.Teardown = dr.TeardownRemoving
	}
	if leaving.Teardown == "" {
		if wait := s.awaitStandby(leaving.Name); !wait.IsZero() {
			return wait
		}
		leaving.Teardown = dr.TeardownReleasing
	}
	if leaving.Teardown == dr.TeardownReleasing {
		if _, wait := s.await(leaving.Name, s.order(leaving.Name).Epoch, dr.StepRelease); !wait.IsZero() {
			return wait
		}
		leaving.Teardown = dr.TeardownRemoving
	}
	if cluster.WorkGeneration != 0 || cluster.Watched {
		return conditions.False(dr.ReasonCleaningUp, "removing its work and its view")
	}
	return noWait
}

// leavingOrders keep the stores that each cluster had, since it must get none of the new policy's.
func (s *situation) leavingOrders() (orders []Order) {
	for _, leaving := range s.ledger.Leaving {
		cluster := s.Clusters[leaving.Name]
		last := cluster.Sent
		if last == nil && cluster.Report != nil {
			last = &cluster.Report.Spec
		}
		if last == nil || leaving.Teardown == dr.TeardownRemoving {
			continue
		}
		spec := *last.DeepCopy()
		spec.Order = s.order(leaving.Name)
		spec.ReplicationState, spec.Action, spec.Next = dr.Secondary, s.actionOf(spec.Order.Epoch), nil
		spec.Order.LocalStore, spec.Order.KeepOldCopy = leaving.S3ProfileName, false
		if leaving.Teardown == dr.TeardownReleasing {
			spec.Order.Step, spec.Order.PrimarySilent, spec.Order.PrimarySynced = dr.StepRelease, false, false
		}
		orders = append(orders, Order{Cluster: leaving.Name, Spec: spec})
	}
	return orders
}

// dismissed lists the leaving clusters that are released.
func (s *situation) dismissed() (names []string) {
	if s.ledger == nil {
		return nil
	}
	for _, leaving := range s.ledger.Leaving {
		if leaving.Teardown == dr.TeardownRemoving {
			names = append(names, leaving.Name)
		}
	}
	return names
}

// endPolicyChange leaves the application with the clusters of the policy in force, before its protection ends.
func (s *situation) endPolicyChange() conditions.Condition {
	s.abandonNext()
	return s.releaseLeaving()
}
