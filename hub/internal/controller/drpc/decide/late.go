package decide

import (
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// orLate turns Protected False for late data that the primary does not report, since it is silent or its report is old.
// A cause that the primary does report says more, and stays.
func (s *situation) orLate(problem conditions.Condition, status *dr.DRPlacementControlStatus) conditions.Condition {
	if !status.Late(s.Now) {
		return problem
	}
	primary, since := s.ledger.Live.Cluster, status.LastGroupSyncTime.UTC().Format(time.RFC3339)
	switch {
	case problem.IsZero():
		return conditions.False(dr.ReasonSyncOverdue, "no sync is known to have left %s since %s: check its link, its clock and the stores", primary, since)
	case !s.Clusters[primary].Ready && problem.Reason == string(dr.ReasonWaitingForCluster):
		return conditions.False(dr.ReasonSyncOverdue, "no sync is known since %s, and %s", since, problem.Message)
	default:
		return problem
	}
}
