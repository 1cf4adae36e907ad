package decide

import (
	"cmp"
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// deploy makes the first epoch live, unless it adopts points that the stores hold. It needs no recovery point, since the PVCs
// are created once the placement names a cluster.
func (s *situation) deploy() conditions.Condition {
	found, wait := s.awaitSurvey()
	if !wait.IsZero() {
		return wait
	}
	if found.stored != nil && !s.stillRuns(found) {
		if s.adoptStored(found) {
			return s.learn()
		}
		return cmp.Or(s.awaitEveryone(found), s.pointsExist(found))
	}
	if wait := s.awaitEveryone(found); !wait.IsZero() {
		return wait
	}
	first, wait := s.firstCluster(found.answered, found.hosts)
	switch {
	case !wait.IsZero():
		return wait
	case s.Clusters[first].Lost:
		return conditions.Stalled(dr.ReasonClusterLost, "cluster %s is declared lost: choose another, or clear spec.lost of its DRCluster", first)
	case s.Clusters[first].Fencing:
		return fencedOff(first)
	case found.stored != nil && found.stored.Live.Cluster != first:
		return s.pointsExist(found)
	}
	s.ledger.Live = &dr.Promotion{Epoch: dr.Epoch{Number: 1, ID: s.RandomID}, Cluster: first, Cause: dr.CauseDeploy}
	if found.stored != nil {
		// The epoch has no base point, since the application may have run on for long after the last one.
		s.ledger.Live.Epoch.Number += found.stored.Live.Epoch.Number
		s.replaceLineage(found.stored.ID)
	}
	if target := s.target(); len(found.hosts) > 0 && target != "" && target != first {
		s.ledger.InheritedGeneration = s.DRPC.Generation
	}
	return noWait
}

// firstCluster chooses where the application is first protected. It never moves one that already runs. Hosts are the clusters
// that have its PVCs.
func (s *situation) firstCluster(available, hosts []string) (string, conditions.Condition) {
	decided, preferred := s.Placement.Decided, s.DRPC.Spec.PreferredCluster
	switch {
	case len(decided) > 1:
		return "", conditions.Stalled(dr.ReasonPlacementNotUsable, "the placement deploys to %s: reduce its decision to the one cluster whose data counts",
			strings.Join(decided, " and "))
	case len(decided) == 1 && !slices.Contains(s.members(), decided[0]):
		return "", conditions.Stalled(dr.ReasonClusterNotInPolicy, "the application runs on %s, which is not in DRPolicy %q: use a policy that has it",
			decided[0], s.policyName())
	case len(decided) == 1:
		return decided[0], noWait
	case len(hosts) == 1:
		return hosts[0], noWait
	case len(hosts) > 1 && !slices.Contains(hosts, preferred):
		return "", conditions.Stalled(dr.ReasonNoClusterFits, "matching PVCs exist on %s: set spec.preferredCluster to the one whose data counts",
			strings.Join(hosts, " and "))
	case len(hosts) == 0 && s.DRPC.Spec.Action == dr.ActionFailover:
		return "", conditions.Stalled(dr.ReasonNoRecoveryPoint, "no cluster that answers has run or protected this application, so there is nothing "+
			"to fail over: remove spec.action to deploy it afresh")
	case preferred != "":
		return preferred, noWait
	default:
		return s.schedule(available)
	}
}

func (s *situation) schedule(available []string) (string, conditions.Condition) {
	if s.Placement.Unschedulable != "" {
		return "", conditions.Stalled(dr.ReasonNoClusterFits, "%s: fix the placement, or set spec.preferredCluster", s.Placement.Unschedulable)
	}
	for _, name := range available {
		if slices.Contains(s.Placement.Fitting, name) && !s.Clusters[name].Fencing {
			return name, noWait
		}
	}
	return "", conditions.Stalled(dr.ReasonNoClusterFits, "none of the policy's available clusters (%s) meets the placement's constraints: "+
		"loosen them, or set spec.preferredCluster", strings.Join(available, ", "))
}
