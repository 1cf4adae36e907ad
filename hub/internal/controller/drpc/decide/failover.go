package decide

import (
	"fmt"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func (s *situation) beginFailover(target string) *dr.PendingPromotion {
	stage := dr.StagePromoting
	if s.ledger.Replication.Synchronous() {
		stage = dr.StageFencing
	}
	pending := s.issueEpoch(dr.CauseFailover, target, stage)
	pending.BasePoint, pending.NewestKnown = s.DRPC.Spec.RecoveryPoint, s.promisedPoint()
	if report := s.Clusters[target].current(s.ledger.Lineage); report != nil && offersPoint(report.Status.Outcome) && report.Status.Outcome.Point == pending.BasePoint {
		pending.NewestKnown = pending.BasePoint // A person has given up on the newer ones.
	}
	s.ledger.Run = s.newRun(dr.ActionFailover)
	return pending
}

// promisedPoint is the point that lastGroupSyncTime stands for.
func (s *situation) promisedPoint() dr.PointID {
	if sync := s.lastSync(); sync != nil && s.ledger.LastSync.Before(sync.ID) {
		return sync.ID
	}
	return s.ledger.LastSync
}

// offersPoint reports whether a promotion has a point that it takes only if a person names it.
func offersPoint(outcome dr.Outcome) bool {
	return outcome.Step == dr.StepPromote && outcome.Result == dr.Blocked && outcome.Point != ""
}

// askForConsent adds to a target's message what its point would lose, and how to take it.
func (s *situation) askForConsent(wait conditions.Condition, point dr.PointID) conditions.Condition {
	if promised := s.DRPC.Status.LastGroupSyncTime; promised != nil && point.Before(s.ledger.Pending.NewestKnown) {
		wait.Message += ". Starting from it also loses the writes up to lastGroupSyncTime, " + promised.UTC().Format(time.RFC3339)
	}
	wait.Message += fmt.Sprintf(". The failover goes on by itself if a better point comes in reach. To start from this one, run: "+
		"kubectl lifeboat failover %s -n %s --to %s --point %s", s.DRPC.Name, s.DRPC.Namespace, s.ledger.Pending.Cluster, point)
	return wait
}
