package decide

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// move advances the failover, relocation or rollback that the spec asks for. It looks at the spec before the reports, so that
// withdrawing an action wins over a report that arrives at the same time.
func (s *situation) move() conditions.Condition {
	if s.DRPC.Spec.RecoveryPoint != s.ledger.UsedRecoveryPoint {
		s.ledger.UsedRecoveryPoint = ""
	}
	s.noticeLostDecision()
	for {
		s.followSpec()
		if s.ledger.Pending == nil {
			s.ledger.Placed = s.Placement.names(s.ledger.Live.Cluster)
			s.confirmDepartures()
			// A start that has stalled must not look like a pause of the rollback that undoes it.
			starting := s.awaitStart()
			if checking := s.beginRollback(); s.ledger.Pending == nil {
				return cmp.Or(s.lostVolumes(), checking, starting)
			}
		}
		if wait := s.progress(); !wait.IsZero() {
			return wait
		}
	}
}

// noticeLostDecision assumes that GitOps may have pruned the application if someone else changed the placement's decision. The
// PVCs are then put back before the decision is corrected.
func (s *situation) noticeLostDecision() {
	live := s.ledger.Live.Cluster
	if !s.ledger.Placed || s.Placement.names(live) {
		return
	}
	if pending := s.ledger.Pending; pending == nil || (pending.Cause == dr.CauseKeep && !pending.Undeployed) {
		s.issueEpoch(dr.CauseKeep, live, dr.StagePromoting)
	}
	s.ledger.Placed, s.ledger.Pending.Undeployed = false, true
}

// followSpec issues a new epoch if the pending one, or its absence, is not what the
// spec asks for. Only a failover replaces a pending epoch directly: anything
// else first returns to the live primary.
func (s *situation) followSpec() {
	spec, pending, target := s.DRPC.Spec, s.ledger.Pending, s.target()
	failingOver := spec.Action == dr.ActionFailover && pendingIs(pending, dr.CauseFailover, target)
	switch {
	case s.rollbackStands():
	case target == "" || (target == s.ledger.Live.Cluster && !failingOver):
		s.withdraw()
	case spec.Action == dr.ActionFailover:
		if !failingOver || pending.BasePoint != spec.RecoveryPoint {
			s.beginFailover(target)
		}
	case pending == nil:
		s.issueEpoch(dr.CauseRelocate, target, dr.StageChecking)
		s.ledger.Run = s.newRun(spec.Action)
	case !pendingIs(pending, dr.CauseRelocate, target):
		s.withdraw()
	}
}

func pendingIs(pending *dr.PendingPromotion, cause dr.Cause, cluster string) bool {
	return pending != nil && pending.Cause == cause && pending.Cluster == cluster
}

// withdraw voids the pending epoch, if there is one.
func (s *situation) withdraw() {
	if pending := s.ledger.Pending; pending != nil && pending.Cause != dr.CauseKeep {
		s.issueEpoch(dr.CauseKeep, s.ledger.Live.Cluster, dr.StagePromoting)
		s.ledger.Run = nil
	}
}

func (s *situation) issueEpoch(cause dr.Cause, cluster string, stage dr.Stage) *dr.PendingPromotion {
	epoch := dr.Epoch{Number: s.ledger.Epoch().Number + 1, ID: s.RandomID}
	next := &dr.PendingPromotion{Promotion: dr.Promotion{Epoch: epoch, Cluster: cluster, Cause: cause}, Stage: stage}
	if void := s.ledger.Pending; void != nil {
		next.Undeployed, next.Saved = void.Undeployed, void.Saved
	}
	s.ledger.Pending, s.ledger.ConfirmedDepartures = next, nil
	return next
}

// progress takes the pending promotion one stage further, or says what it awaits.
func (s *situation) progress() conditions.Condition {
	if s.ledger.Pending.Cause == dr.CauseRollback {
		return s.rollBack()
	}
	switch s.ledger.Pending.Stage {
	case dr.StageChecking:
		return s.check()
	case dr.StageDraining:
		return s.drain()
	case dr.StageFencing:
		wait := s.awaitFence()
		if wait.IsZero() {
			s.ledger.Pending.Stage = dr.StagePromoting
		}
		return wait
	default:
		return s.promote()
	}
}

// check keeps the application running until every cluster is ready for the relocation.
func (s *situation) check() conditions.Condition {
	pending := s.ledger.Pending
	if _, wait := s.await(s.ledger.Live.Cluster, pending.Epoch, dr.StepHold); !wait.IsZero() {
		return wait
	}
	if _, wait := s.await(pending.Cluster, pending.Epoch, dr.StepStandby); !wait.IsZero() {
		return wait
	}
	if wait := s.awaitStandbys(); !wait.IsZero() {
		return wait
	}
	if wait := cmp.Or(s.awaitWarmStandby(pending.Cluster), s.targetLacks(pending.Cluster)); !wait.IsZero() {
		// A standby that waits for a point is only the effect of a primary that makes none.
		if cause := s.protectionProblem(); wait.Reason == string(dr.ReasonWaitingForSync) && s.lastSync() == nil && !cause.IsZero() {
			wait.Message += " (" + cause.Message + ")"
		}
		return wait
	}
	// The target's report may be from before it fell silent.
	if target := s.Clusters[pending.Cluster]; !target.Ready || target.Lost || target.LinkFault != "" {
		return s.noAnswer(pending.Cluster)
	}
	pending.Stage, pending.Undeployed = dr.StageDraining, true
	return noWait
}

func (s *situation) drain() conditions.Condition {
	pending := s.ledger.Pending
	outcome, wait := s.await(s.ledger.Live.Cluster, pending.Epoch, dr.StepDrain)
	if !wait.IsZero() {
		return wait
	}
	if outcome.Point.Epoch() != s.ledger.Live.Epoch {
		return conditions.Stalled(dr.ReasonNoRecoveryPoint, "cluster %s reported no final point of epoch %d: withdraw the action and check its agent",
			s.ledger.Live.Cluster, s.ledger.Live.Epoch.Number)
	}
	pending.Stage, pending.BasePoint = dr.StagePromoting, outcome.Point
	return noWait
}

func (s *situation) promote() conditions.Condition {
	pending := s.ledger.Pending
	outcome, wait := s.await(pending.Cluster, pending.Epoch, promotionStep(pending))
	if s.refusesToKeep(outcome) {
		// The drain's epoch is not known. With one that had no drain, the site salvages whatever it has not overwritten yet.
		s.issueEpoch(dr.CauseKeep, pending.Cluster, dr.StagePromoting).Saved = &dr.SavedPoint{ID: outcome.Point, Drain: pending.Epoch}
		return noWait
	}
	if wait.Stalled && offersPoint(outcome) && !restoresSaved(pending) {
		return s.askForConsent(wait, outcome.Point)
	}
	if !wait.IsZero() {
		return wait
	}
	if wait := s.awaitFence(); !wait.IsZero() {
		return wait
	}
	if pending.Cause == dr.CauseKeep {
		if wait := s.awaitFirstReports(); !wait.IsZero() {
			return wait
		}
	} else if !s.eligible(outcome.Point) {
		return conditions.Stalled(dr.ReasonNoRecoveryPoint, "cluster %s restored point %q, which is not eligible: withdraw the action and check its agent",
			pending.Cluster, outcome.Point)
	}
	if pending.Cause == dr.CauseFailover {
		s.ledger.UsedRecoveryPoint = pending.BasePoint
	}
	if pending.Cause != dr.CauseKeep {
		s.ledger.LastSync = ""
	} else if restoresSaved(pending) {
		// The saved point may not have left the site, so a failover keeps the point that it had.
		s.ledger.LastSync = cmp.Or(s.ledger.LastSync, s.ledger.Live.BasePoint)
	}
	live := pending.Promotion
	live.BasePoint = outcome.Point
	s.ledger.Live, s.ledger.Pending, s.ledger.Placed = &live, nil, false
	// With GitOps there is something to start only where the agent has stopped an earlier copy.
	s.ledger.Starting = s.DRPC.Spec.ProtectsObjects() || meta.IsStatusConditionFalse(s.Clusters[live.Cluster].Report.Status.Conditions, dr.ConditionClusterDataReady)
	return noWait
}

func (s *situation) eligible(point dr.PointID) bool {
	if named := s.ledger.Pending.BasePoint; named != "" {
		return point == named
	}
	live, promised := s.ledger.Live, s.ledger.Pending.NewestKnown
	// A withdrawal supersedes no write, and its base point may be in the primary's store alone.
	kept := live.Cause == dr.CauseKeep && point == promised && point.Before(live.BasePoint)
	return point != "" && !point.Before(promised) && (kept || point == live.BasePoint || point.Epoch() == live.Epoch)
}

// confirmDepartures confirms to the primary that the PVCs it saw deleted were not pruned by a move, so it may stop protecting
// them. That is stored with the status, so the write fails if an action was asked for meanwhile.
func (s *situation) confirmDepartures() {
	if report := s.primaryReport(); s.ledger.Placed && report != nil && report.Spec.Order.Step == dr.StepServe {
		s.ledger.ConfirmedDepartures = slices.Clone(report.Status.Departures)
	}
}
