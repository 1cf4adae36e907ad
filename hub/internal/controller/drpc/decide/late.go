package decide

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// noteSyncByHub dates a sync that is news by the hub's own clock, since the primary's may be wrong.
func (s *situation) noteSyncByHub(known *metav1.Time) {
	sync := s.lastSync()
	if sync != nil && (known == nil || known.Before(&sync.CaptureTime) || s.ledger.LastSync.Before(sync.ID)) {
		began := s.Now.Add(-ptr.Deref(sync.Duration, metav1.Duration{}).Duration)
		s.ledger.LastSyncByHub = new(metav1.NewTime(began.Truncate(time.Second)))
	}
}

// lateByHubAt is status.LateAt by the hub's clock.
func lateByHubAt(status *dr.DRPlacementControlStatus) time.Time {
	if at := status.LateAt(); at.IsZero() || status.Protection.LastSyncByHub == nil {
		return at
	}
	return status.Protection.LastSyncByHub.Add(status.LateAfter())
}

// UntilLate is how long it is until the data turns late by the next of the two clocks, or zero if it never does.
func UntilLate(status *dr.DRPlacementControlStatus, now time.Time) time.Duration {
	bySite, byHub := max(status.LateAt().Sub(now), 0), max(lateByHubAt(status).Sub(now), 0)
	if bySite == 0 || byHub == 0 {
		return max(bySite, byHub)
	}
	return min(bySite, byHub)
}

// orLate turns Protected False for late data that the primary does not report, since it is silent or its report is old.
// A cause that the primary does report says more, and stays.
func (s *situation) orLate(problem conditions.Condition, status *dr.DRPlacementControlStatus) conditions.Condition {
	if status.LateAt().IsZero() {
		return problem
	}
	primary, since := s.ledger.Live.Cluster, status.LastGroupSyncTime.UTC().Format(time.RFC3339)
	switch {
	case problem.IsZero() && !s.Now.Before(lateByHubAt(status)):
		return conditions.False(dr.ReasonSyncOverdue, "no sync is known to have left %s since %s: check its link and the stores", primary, since)
	case status.Late(s.Now) && !s.Clusters[primary].Ready && problem.Reason == string(dr.ReasonWaitingForCluster):
		return conditions.False(dr.ReasonSyncOverdue, "no sync is known since %s, and %s", since, problem.Message)
	default:
		return problem
	}
}
