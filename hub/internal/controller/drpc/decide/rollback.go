package decide

import (
	"cmp"
	"fmt"
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// beginRollback takes up spec.rollback while no promotion is pending. The live primary checks the point under the live epoch,
// so a refusal changes nothing. Once the check has passed, it issues the rollback's epoch.
func (s *situation) beginRollback() conditions.Condition {
	request, live, undo := s.DRPC.Spec.Rollback, s.ledger.Live, application.UndoPoint(s.rollback)
	switch {
	case request == nil && s.rollback != nil && s.rollback.Request.FromEpoch == live.Epoch.String():
		s.rollback = s.lastLiveRollback(undo) // It has changed nothing, and may be asked for again.
	case request == nil || s.rollback.Answers(request):
	case request.FromEpoch != live.Epoch.String():
		s.rollback = &dr.RollbackStatus{Request: *request, ID: s.RandomID, Phase: dr.RollbackIgnored, UndoPoint: undo, Message: fmt.Sprintf(
			"spec.rollback is for epoch %s, which is not live, so it may have been carried out before. To roll back now, set its fromEpoch to %s", request.FromEpoch, live.Epoch)}
	default:
		s.rollback = &dr.RollbackStatus{Request: *request, ID: s.RandomID, Phase: dr.RollbackChecking, UndoPoint: undo}
	}
	if !s.rollback.In(dr.RollbackChecking) || s.rollback.Request.FromEpoch != live.Epoch.String() {
		return noWait
	}
	switch wait := s.checkRollback(); {
	case wait.Stalled:
		s.endRollback(dr.RollbackRefused, wait)
	case !wait.IsZero():
		return wait
	default:
		s.issueEpoch(dr.CauseRollback, live.Cluster, dr.StageDraining).BasePoint = request.Point
		s.ledger.Run, s.rollback.Phase = s.newRun(dr.ActionRollback), dr.RollbackSaving
	}
	return noWait
}

// lastLiveRollback is the status of the rollback that the point undoes, or nil if there is none.
func (s *situation) lastLiveRollback(undo *dr.Point) *dr.RollbackStatus {
	history := s.DRPC.Status.History
	at := slices.IndexFunc(history, func(record dr.ActionRecord) bool { return record.Action == dr.RecordedRollback && record.WentLive() })
	if undo == nil || at < 0 {
		return nil
	}
	last := &dr.RollbackStatus{
		Request: dr.Rollback{Point: dr.PointID(history[at].Point), FromEpoch: undo.ID.Epoch().String()},
		ID:      history[at].Epoch.ID, Phase: dr.RollbackCompleted, UndoPoint: undo,
	}
	if s.ledger.Starting && history[at].Epoch == s.ledger.Live.Epoch {
		last.Phase = dr.RollbackStarting
	}
	return last
}

// checkRollback is stalled if the rollback must be refused. It asks nothing of a standby.
func (s *situation) checkRollback() conditions.Condition {
	primary, report := s.ledger.Live.Cluster, s.primaryReport()
	switch cluster := s.Clusters[primary]; {
	case s.DRPC.Spec.DryRun:
		return conditions.Stalled(dr.ReasonInvalidSpec, "a rollback has no dry run: remove spec.dryRun")
	case s.ledger.Replication.Synchronous():
		return conditions.Stalled(dr.ReasonNoHistory, "the clusters share their storage, so no recovery point holds earlier data: restore a backup instead")
	case report == nil || !cluster.Ready || cluster.Lost || cluster.LinkFault != "":
		return s.noAnswer(primary)
	case !report.Status.KnowsRollback:
		return conditions.Stalled(dr.ReasonUnsupportedField, "the agent on %s is too old to roll back: upgrade it", primary)
	}
	asked := report.Spec.Order.Rollback != nil && report.Spec.Order.Rollback.ID == s.rollback.ID
	switch check, outcome := report.Status.RollbackCheck, report.Status.Outcome; {
	// An agent that gets as far as the check says there which of its faults stand in the way.
	case asked && check == nil && outcome.Result == dr.Blocked:
		return conditions.Stalled(outcome.Reason, "on %s: %s", primary, outcome.Message)
	case check == nil || check.ID != s.rollback.ID:
		return cmp.Or(s.refusedOrder(primary), conditions.False(dr.ReasonActionUnderWay, "asking %s to check recovery point %s", primary, s.rollback.Request.Point))
	case check.Result == dr.Done:
		return noWait
	default:
		wait := conditions.False(check.Reason, "on %s: %s", primary, check.Message)
		wait.Stalled = check.Result == dr.Blocked
		return wait
	}
}

func (s *situation) refusedOrder(name string) conditions.Condition {
	if s.Clusters[name].Refused == "" {
		return noWait
	}
	return s.noAnswer(name)
}

// rollbackStands reports whether the pending rollback goes on. A failover replaces it, and a relocation waits for it.
func (s *situation) rollbackStands() bool {
	pending, spec := s.ledger.Pending, s.DRPC.Spec
	return pending != nil && pending.Cause == dr.CauseRollback && s.rollback.Answers(spec.Rollback) &&
		(spec.Action != dr.ActionFailover || spec.FailoverCluster == pending.Cluster)
}

// passingFaults hold up the restore of any point, so that going back to the saved one would be of no help.
var passingFaults = []dr.Reason{
	dr.ReasonStoreFailed, dr.ReasonMoverKilled, dr.ReasonMoverCannotStart, dr.ReasonObjectsFailed, dr.ReasonAgentError,
}

// rollBack takes the pending rollback one stage further. If that fails, it withdraws it, since the application is down meanwhile.
func (s *situation) rollBack() conditions.Condition {
	pending := s.ledger.Pending
	draining := pending.Stage == dr.StageDraining
	outcome, wait := s.await(pending.Cluster, pending.Epoch, s.order(pending.Cluster).Step)
	switch {
	case outcome.Result == dr.Blocked && (draining || !slices.Contains(passingFaults, outcome.Reason)):
		s.endRollback(dr.RollbackFailed, conditions.Stalled(outcome.Reason, "on %s: %s", pending.Cluster, outcome.Message))
		s.withdraw()
		return noWait
	case !wait.IsZero():
		return wait
	case !draining:
		return s.promote()
	case outcome.Point.Epoch() != s.ledger.Live.Epoch:
		s.endRollback(dr.RollbackFailed, conditions.Stalled(dr.ReasonNoRecoveryPoint, "cluster %s reported no final point: check its agent", pending.Cluster))
		s.withdraw()
		return noWait
	}
	pending.Stage, pending.Saved = dr.StagePromoting, &dr.SavedPoint{ID: outcome.Point, Drain: pending.Epoch}
	s.rollback.Phase = dr.RollbackRestoring
	if s.ledger.Starting && s.ledger.Live.Cause == dr.CauseRollback && s.rollback.UndoPoint != nil {
		return noWait // The last rollback never got the application started, so this point may lack some of its objects.
	}
	// A point that holds nothing is not listed, and can't be gone back to.
	s.rollback.UndoPoint = nil
	points := s.Clusters[pending.Cluster].Report.Status.RecoveryPoints
	if at := slices.IndexFunc(points, func(point dr.Point) bool { return point.ID == outcome.Point }); at >= 0 {
		s.rollback.UndoPoint = points[at].DeepCopy()
	}
	return noWait
}

func (s *situation) endRollback(phase dr.RollbackPhase, cause conditions.Condition) {
	s.rollback.Phase, s.rollback.Reason, s.rollback.Message = phase, dr.Reason(cause.Reason), cause.Message
}

// noteRollbackEnd brings status.rollback in line with the ledger, whichever step has made the rollback live or has voided it.
func (s *situation) noteRollbackEnd() {
	if s.ledger == nil || s.ledger.Live == nil {
		return
	}
	live, pending := s.ledger.Live, s.ledger.Pending
	// An earlier release would take a withdrawal for done, and start the application on half-restored volumes.
	if s.ledger.FormatVersion = 0; pending != nil && (pending.Cause == dr.CauseRollback || pending.Saved != nil) {
		s.ledger.FormatVersion = dr.LedgerFormat
	}
	if s.rollback.Withdrawable() {
		before := s.rollback.Request.FromEpoch == live.Epoch.String()
		switch {
		case pending != nil && pending.Cause == dr.CauseRollback:
		case s.rollback.In(dr.RollbackChecking) && before && pending == nil && !s.deleting():
		case s.rollback.In(dr.RollbackRestoring) && !before && live.Cause == dr.CauseRollback && live.BasePoint == s.rollback.Request.Point:
			s.rollback.Phase = dr.RollbackStarting
		case s.rollback.Answers(s.DRPC.Spec.Rollback):
			s.rollback.Phase, s.rollback.Message = dr.RollbackWithdrawn, "another action has come between"
		default:
			s.rollback.Phase, s.rollback.Message = dr.RollbackWithdrawn, "spec.rollback was removed or changed"
		}
	}
	if s.rollback.In(dr.RollbackStarting) && !s.ledger.Starting {
		s.rollback.Phase = dr.RollbackCompleted
	}
}

// learnSavedPoint finds a rollback that another hub has left half done. Its order shows that the volumes are overwritten.
func (s *situation) learnSavedPoint() {
	pending := s.ledger.Pending
	if pending == nil || pending.Saved != nil {
		return
	}
	for _, order := range s.knownOrders() {
		if order.Saved != nil && order.Live != nil && order.Live.Epoch == s.ledger.Live.Epoch {
			pending.Saved = order.Saved.DeepCopy()
		}
	}
}

// refusesToKeep reports whether the live primary names the saved point of a rollback whose order this hub has never seen.
func (s *situation) refusesToKeep(outcome dr.Outcome) bool {
	return outcome.Step == dr.StepKeep && outcome.Result == dr.Blocked && outcome.Reason == dr.ReasonOlderPoint && outcome.Point.Epoch() == s.ledger.Live.Epoch
}

// restoresSaved reports whether the promotion is a withdrawal that must undo what a rollback has overwritten.
func restoresSaved(pending *dr.PendingPromotion) bool {
	return pending != nil && pending.Cause == dr.CauseKeep && pending.Saved != nil
}

// withRollback adds to the live primary's order its part in a rollback.
func (s *situation) withRollback(order dr.Order) dr.Order {
	pending := s.ledger.Pending
	rollingBack := pending != nil && pending.Cause == dr.CauseRollback
	if s.rollback != nil && (rollingBack || s.rollback.In(dr.RollbackChecking) && order.Step == dr.StepServe) {
		order.Rollback = &dr.RollbackOrder{ID: s.rollback.ID, Point: s.rollback.Request.Point, KeepNewPVCs: s.rollback.Request.KeepNewPVCs}
	}
	switch {
	case rollingBack && pending.Stage == dr.StageDraining:
		order.Step = dr.StepDrain
	case rollingBack:
		order.Saved = pending.Saved
	case restoresSaved(pending):
		order.Saved, order.Point = pending.Saved, pending.Saved.ID
	}
	return order
}

// rollingBack reports whether a rollback, or its withdrawal, is what the application waits for.
func (s *situation) rollingBack() bool {
	return s.rollback.Withdrawable() || restoresSaved(s.ledger.Pending) || s.rollback.In(dr.RollbackStarting) && s.ledger.Pending == nil
}

// maxPoints is the API's limit for status.recoveryPoints.
const maxPoints = 400

// completePoints lets a rollback do without a standby's list: the primary's stands in while none answers. It also lists
// the undo points, which the standby may not have seen yet, or which only the primary's store may have.
func (s *situation) completePoints(listed []dr.Point) []dr.Point {
	listed = slices.Clone(listed)
	silent := !slices.ContainsFunc(s.standbys(), func(name string) bool { return s.Clusters[name].Ready })
	var known []dr.Point
	// An older report does, so that the list does not change while an order is on its way.
	if primary := s.Clusters[s.ledger.Live.Cluster]; primary.Ready && primary.Report != nil && !primary.foreign(s.ledger.Lineage) {
		known = slices.Clone(primary.Report.Status.RecoveryPoints)
	}
	if silent && len(known) > 0 {
		// A primary does not know what the others have salvaged.
		listed = slices.Concat(slices.DeleteFunc(listed, func(point dr.Point) bool { return !point.Salvaged }), known)
	}
	if s.rollback != nil && s.rollback.UndoPoint != nil {
		known = append(known, *s.rollback.UndoPoint)
	}
	listed = append(listed, slices.DeleteFunc(known, func(point dr.Point) bool { return point.KeepUntil == nil || !s.Now.Before(point.KeepUntil.Time) })...)
	slices.SortStableFunc(listed, func(a, b dr.Point) int {
		epochA, sequenceA := a.ID.Split()
		epochB, sequenceB := b.ID.Split()
		return cmp.Or(cmp.Compare(epochB.Number, epochA.Number), cmp.Compare(sequenceB, sequenceA))
	})
	listed = slices.CompactFunc(listed, func(a, b dr.Point) bool { return a.ID == b.ID })
	return listed[:min(len(listed), maxPoints)]
}
