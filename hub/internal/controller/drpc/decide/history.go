package decide

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Requesters say who asked for what the spec now says.
type Requesters struct {
	Protection, Action, Rollback, Policy lifeboatv1.Requester
}

// of is who asked for a promotion of that cause, or has withdrawn one.
func (r Requesters) of(cause dr.Cause) lifeboatv1.Requester {
	switch cause {
	case dr.CauseDeploy:
		return r.Protection
	case dr.CauseRollback:
		return r.Rollback
	default:
		return r.Action
	}
}

// recordHistory notes in the new status what this decision has done. It only compares the ledgers before and after, so no step of
// an action has to remember it, and the history has no part in any decision.
func (s *situation) recordHistory(status *dr.DRPlacementControlStatus) {
	if s.ledger == nil {
		return
	}
	before := s.DRPC.Status.Protection
	if before == nil {
		before = &dr.Protection{}
		s.beginRecord(status, dr.ActionRecord{Action: dr.RecordedProtect, RequestedBy: s.Requesters.of(dr.CauseDeploy), Loss: lifeboatv1.DataLoss{Nothing: true}})
	}
	s.recordGoingLive(status, before)
	s.recordPending(status, before)
	s.recordCompletion(status)
	if before.Policy != "" && before.Policy != s.ledger.Policy {
		s.recordPolicy(status)
	}
	for i := range status.History {
		if record := &status.History[i]; record.WentLive() && !record.Loss.Nothing {
			s.completeLoss(record, status)
			break
		}
	}
}

// recordGoingLive notes where protection has begun, and the point from which a promotion has started.
func (s *situation) recordGoingLive(status *dr.DRPlacementControlStatus, before *dr.Protection) {
	record, live := openRecord(status), s.ledger.Live
	switch {
	case record == nil || live == nil:
	case record.Action == dr.RecordedProtect && before.Live == nil:
		// An epoch that this decision has not issued was found on the clusters or in the stores.
		if record.To, record.Epoch = live.Cluster, live.Epoch; live.Epoch.ID != s.RandomID {
			s.endRecord(record, dr.ActionAdopted)
		}
	case record.Epoch == live.Epoch && live.Cause != dr.CauseKeep && live.Cause != dr.CauseDeploy:
		record.Point = string(live.BasePoint)
	}
}

// recordPending notes a new pending epoch.
func (s *situation) recordPending(status *dr.DRPlacementControlStatus, before *dr.Protection) {
	pending, void := s.ledger.Pending, before.Pending
	if pending == nil || slices.ContainsFunc(status.History, func(record dr.ActionRecord) bool { return record.Epoch == pending.Epoch }) {
		return
	}
	if pending.Cause != dr.CauseKeep {
		s.beginRecord(status, dr.ActionRecord{
			Action: dr.RecordedAction(pending.Cause), From: s.ledger.Live.Cluster, To: pending.Cluster, Epoch: pending.Epoch,
			RequestedBy: s.Requesters.of(pending.Cause), Loss: s.expectedLoss(pending, status),
		})
		return
	}
	// The hub also issues such an epoch by itself, to mend a placement or after it has learnt of another epoch.
	record := openRecord(status)
	if record == nil || void == nil || void.Cause == dr.CauseKeep || record.Epoch != void.Epoch || record.WentLive() {
		return
	}
	live := s.ledger.Live
	switch target := s.target(); {
	case pending.Epoch.Number > void.Epoch.Number+1 || live.Epoch != before.Live.Epoch:
		// The clusters knew of epochs that this hub did not, so what the action has come to is not known.
		s.endRecord(record, dr.ActionReplaced)
		record.Loss = lifeboatv1.DataLoss{}
	case void.Cause == dr.CauseRollback && s.rollback.In(dr.RollbackFailed):
		s.endRecord(record, dr.ActionFailed)
	case s.deleting():
		s.endRecord(record, dr.ActionAborted)
	case target != "" && target != live.Cluster:
		s.endRecord(record, dr.ActionReplaced)
	default:
		s.endRecord(record, dr.ActionAborted)
		s.beginRecord(status, dr.ActionRecord{
			Action: dr.RecordedAbort, To: live.Cluster, Epoch: pending.Epoch, RequestedBy: s.Requesters.of(void.Cause), Loss: lifeboatv1.DataLoss{Nothing: true},
		})
	}
}

// recordCompletion ends an action when the plugin stops waiting for the hub: a protection once it can fail over, and any other
// once the application is placed.
func (s *situation) recordCompletion(status *dr.DRPlacementControlStatus) {
	record := openRecord(status)
	holds := func(condition string) bool { return meta.IsStatusConditionTrue(status.Conditions, condition) }
	switch {
	case record == nil || !holds(dr.ConditionAvailable):
	case record.To != s.ledger.Live.Cluster:
		s.endRecord(record, dr.ActionReplaced)
	case record.Action != dr.RecordedProtect || holds(dr.ConditionProtected) && holds(dr.ConditionPeerReady):
		s.endRecord(record, dr.ActionCompleted)
	}
}

// recordPolicy notes that another policy has come into force. That replaces no action, so one that is under way stays the newest.
func (s *situation) recordPolicy(status *dr.DRPlacementControlStatus) {
	now, at := metav1.NewTime(s.Now.Truncate(time.Second)), 0
	if openRecord(status) != nil {
		at = 1
	}
	status.History = slices.Insert(status.History[:min(len(status.History), dr.MaxActionRecords-1)], at, dr.ActionRecord{
		Action: dr.RecordedChangePolicy, Policy: s.ledger.Policy, RequestedBy: s.Requesters.Policy,
		StartTime: now, CompletionTime: &now, Outcome: dr.ActionCompleted, Loss: lifeboatv1.DataLoss{Nothing: true},
	})
}

// expectedLoss is the most that a promotion can lose, since it takes no older point than lastGroupSyncTime's unless one is named.
func (s *situation) expectedLoss(pending *dr.PendingPromotion, status *dr.DRPlacementControlStatus) lifeboatv1.DataLoss {
	named := pending.BasePoint
	switch {
	case pending.Cause == dr.CauseRelocate, named == "" && s.ledger.Replication.Synchronous() && !s.DRPC.Spec.ProtectsObjects():
		return lifeboatv1.DataLoss{Nothing: true}
	case named == "":
		return lifeboatv1.DataLoss{After: status.LastGroupSyncTime}
	default:
		return lifeboatv1.DataLoss{After: s.captureTime(named, status), Successors: named.Epoch() != s.ledger.Live.Epoch}
	}
}

// completeLoss adds what the clusters tell only later: the exact time of the point, and what the former primary has salvaged.
func (s *situation) completeLoss(record *dr.ActionRecord, status *dr.DRPlacementControlStatus) {
	if captured := s.captureTime(dr.PointID(record.Point), status); captured != nil {
		record.Loss.After = captured
	}
	// A salvaged point is numbered as the epoch before the one that has replaced its primary.
	at := slices.IndexFunc(status.RecoveryPoints, func(point dr.Point) bool {
		return point.Salvaged && point.ID.Epoch().Number == record.Epoch.Number-1
	})
	if at >= 0 && record.Action != dr.RecordedRollback {
		record.SalvagedPoint = string(status.RecoveryPoints[at].ID)
	}
}

// captureTime is nil for a point that nothing lists.
func (s *situation) captureTime(id dr.PointID, status *dr.DRPlacementControlStatus) *metav1.Time {
	if at := slices.IndexFunc(status.RecoveryPoints, func(point dr.Point) bool { return point.ID == id }); at >= 0 {
		return status.RecoveryPoints[at].CaptureTime.DeepCopy()
	}
	for _, name := range s.members() {
		if cluster := s.Clusters[name]; cluster.Report != nil && !cluster.foreign(s.ledger.Lineage) {
			for _, point := range []*dr.Point{cluster.Report.Status.HeldPoint, cluster.Report.Status.LastGroupSync} {
				if point != nil && point.ID == id {
					return point.CaptureTime.DeepCopy()
				}
			}
		}
	}
	return nil
}

// openRecord is the action under way, or nil. Only the newest can be.
func openRecord(status *dr.DRPlacementControlStatus) *dr.ActionRecord {
	if len(status.History) == 0 || status.History[0].Outcome != dr.ActionInProgress {
		return nil
	}
	return &status.History[0]
}

// beginRecord adds an action, which replaces any that is under way.
func (s *situation) beginRecord(status *dr.DRPlacementControlStatus, record dr.ActionRecord) {
	if earlier := openRecord(status); earlier != nil {
		s.endRecord(earlier, dr.ActionReplaced)
	}
	record.StartTime, record.Outcome = metav1.NewTime(s.Now.Truncate(time.Second)), dr.ActionInProgress
	status.History = slices.Insert(status.History[:min(len(status.History), dr.MaxActionRecords-1)], 0, record)
}

// endRecord takes back the expected loss of an action that has not gone live.
func (s *situation) endRecord(record *dr.ActionRecord, outcome dr.ActionOutcome) {
	record.Outcome, record.CompletionTime = outcome, new(metav1.NewTime(s.Now.Truncate(time.Second)))
	if !record.WentLive() && outcome != dr.ActionCompleted {
		record.Loss = lifeboatv1.DataLoss{Nothing: true}
	}
}
