package decide

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// status derives phase, progression and conditions from the ledger, in one place.
func (s *situation) status(wait conditions.Condition) (dr.DRPlacementControlStatus, *dr.ActionTime) {
	status := *s.DRPC.Status.DeepCopy()
	status.ObservedGeneration, status.Protection, status.Rollback = s.DRPC.Generation, s.ledger, s.rollback
	if wait.IsZero() && !s.deleting() && !s.Placement.names(s.ledger.Live.Cluster) {
		wait = conditions.False(dr.ReasonActionUnderWay, "pointing the placement at %s", s.ledger.Live.Cluster)
	}
	status.Phase, status.Progression = s.phase(wait), s.progression(wait)
	if s.restsOnUnreachablePrimary() && !wait.Stalled && !s.deleting() {
		status.Phase, status.Progression = s.phase(noWait), dr.ProgressionCompleted
		wait.Message = "the application last ran on " + s.ledger.Live.Cluster + ", and " + wait.Message
	}
	status.LastKnownDRState, status.UnavailableClusters = s.drState(status), s.unavailableClusters()
	if s.ledger != nil && s.ledger.Live != nil {
		s.setHome(&status)
		s.setSync(&status)
		s.setTransferAndPoints(&status)
		status.RecoveryPoints = s.Damage.mark(s.completePoints(status.RecoveryPoints))
		status.ExpectedWorkloads = s.expectedWorkloads()
	}
	s.despiteAmendment().setConditions(&status, wait)
	s.setPolicyCondition(&status)
	if s.ledger == nil {
		return status, nil
	}
	return status, s.timeAction(&status, wait.IsZero() && !s.deleting())
}

func (s *situation) phase(wait conditions.Condition) dr.Phase {
	action := s.DRPC.Spec.Action
	switch {
	case s.deleting():
		return dr.PhaseDeleting
	case wait.Stalled:
		return dr.PhaseWaitForUser
	case s.ledger == nil || s.ledger.Live == nil:
		return dr.PhaseInitiating
	case s.rollingBack():
		return dr.PhaseRollingBack
	case action == "":
		return byOutcome(wait, dr.PhaseDeploying, dr.PhaseDeployed)
	case action == dr.ActionFailover:
		return byOutcome(wait, dr.PhaseFailingOver, dr.PhaseFailedOver)
	default:
		return byOutcome(wait, dr.PhaseRelocating, dr.PhaseRelocated)
	}
}

func byOutcome(wait conditions.Condition, underWay, done dr.Phase) dr.Phase {
	if !wait.IsZero() {
		return underWay
	}
	return done
}

func (s *situation) progression(wait conditions.Condition) dr.Progression {
	switch {
	case wait.Stalled:
		return dr.ProgressionPaused
	case s.deleting():
		return dr.ProgressionDeleting
	case s.ledger == nil || s.ledger.Live == nil:
		return dr.ProgressionCheckingClusters
	case s.ledger.Pending != nil:
		return pendingProgression(s.ledger.Pending, wait)
	case s.rollback.In(dr.RollbackChecking):
		return dr.ProgressionCheckingClusters
	case s.ledger.Starting:
		return dr.ProgressionWaitingForRestore
	case !wait.IsZero():
		return dr.ProgressionUpdatingPlacement
	case s.DRPC.Spec.DryRun:
		return dr.ProgressionTestingFailover
	}
	switch cleanUp := s.awaitStandbys(); {
	case cleanUp.IsZero() || s.ledger.Live.Cause == dr.CauseDeploy:
		return dr.ProgressionCompleted
	case cleanUp.Stalled && s.cleanUpWindow() > 0:
		return dr.ProgressionPaused // A script would take WaitOnUserToCleanUp for its cue to delete what may not be saved.
	case cleanUp.Stalled, s.ledger.CleanUpDue != nil:
		return dr.ProgressionWaitOnUserToCleanUp
	default:
		return dr.ProgressionCleaningUp
	}
}

func pendingProgression(pending *dr.PendingPromotion, wait conditions.Condition) dr.Progression {
	switch {
	case wait.Reason == string(dr.ReasonWaitingForFencing):
		return dr.ProgressionWaitForFencing
	case pending.Stage == dr.StageChecking:
		return dr.ProgressionCheckingClusters
	case pending.Stage == dr.StageDraining && wait.Reason == string(dr.ReasonDemoting):
		return dr.ProgressionEnsuringSecondary
	case pending.Stage == dr.StageDraining:
		return dr.ProgressionRunningFinalSync
	case pending.Cause == dr.CauseKeep || wait.Reason == string(dr.ReasonPromoting):
		return dr.ProgressionWaitForReadiness
	default:
		return dr.ProgressionWaitingForRestore
	}
}

func (s *situation) drState(status dr.DRPlacementControlStatus) dr.DRState {
	failback := s.DRPC.Spec.Action == dr.ActionFailback
	switch {
	case status.Phase == dr.PhaseRelocating && failback:
		return dr.StateFailingBack
	case status.Phase == dr.PhaseRelocated && failback:
		return dr.StateFailedBack
	}
	state, known := map[dr.Phase]dr.DRState{
		dr.PhaseDeployed:    dr.StateInitial,
		dr.PhaseFailingOver: dr.StateFailingOver,
		dr.PhaseFailedOver:  dr.StateFailedOver,
		dr.PhaseRelocating:  dr.StateRelocating,
		dr.PhaseRelocated:   dr.StateRelocated,
	}[status.Phase]
	if !known {
		return status.LastKnownDRState
	}
	return state
}

func (s *situation) setHome(status *dr.DRPlacementControlStatus) {
	if home := s.home(); slices.Contains(s.members(), home) {
		status.PreferredDecision = dr.ClusterDecision{ClusterName: home, ClusterNamespace: home}
	} else if !slices.Contains(s.members(), status.PreferredDecision.ClusterName) {
		status.PreferredDecision = dr.ClusterDecision{} // It has left with an earlier policy.
	}
}

// setSync keeps the last figures while the primary is silent, and drops them
// when another cluster becomes primary or a rollback goes live.
func (s *situation) setSync(status *dr.DRPlacementControlStatus) {
	if before := s.DRPC.Status.Protection; before == nil || before.Live == nil || before.Live.Cluster != s.ledger.Live.Cluster ||
		(s.ledger.Live.Cause == dr.CauseRollback && before.Live.Epoch != s.ledger.Live.Epoch) {
		status.LastGroupSyncTime, status.LastGroupSyncDuration, status.LastGroupSyncBytes = nil, nil, nil
		status.ResourceConditions, status.Workloads = dr.ResourceConditions{}, nil
	}
	s.noteSyncByHub(status.LastGroupSyncTime)
	s.ledger.LastSync = s.promisedPoint()
	if sync := cmp.Or(s.lastSync(), s.adopted); sync != nil && !sync.CaptureTime.Before(status.LastGroupSyncTime) {
		status.LastGroupSyncTime, status.LastGroupSyncDuration, status.LastGroupSyncBytes = &sync.CaptureTime, sync.Duration, sync.Bytes
	}
	if s.DRPC.Spec.ProtectsObjects() {
		status.LastKubeObjectProtectionTime = status.LastGroupSyncTime
	}
	report := s.primaryReport()
	if report == nil {
		return
	}
	status.Workloads = report.Status.Workloads
	meta := dr.ResourceMeta{Kind: "VolumeReplicationGroup", Name: report.Name, Namespace: report.Namespace, Generation: report.Generation}
	for _, pvc := range report.Status.ProtectedPVCs {
		meta.ProtectedPVCs = append(meta.ProtectedPVCs, pvc.Name)
	}
	status.ResourceConditions = dr.ResourceConditions{ResourceMeta: meta, Conditions: report.Status.Conditions}
}

// setTransferAndPoints prefers a standby's list of recovery points, since a standby is what would restore one.
func (s *situation) setTransferAndPoints(status *dr.DRPlacementControlStatus) {
	status.Transfer = nil
	listed := false
	for _, name := range append(s.standbys(), s.ledger.Live.Cluster) {
		report := s.Clusters[name].current(s.ledger.Lineage)
		if report == nil || !s.Clusters[name].Ready {
			continue
		}
		status.Transfer = cmp.Or(report.Status.Transfer, status.Transfer)
		if points := report.Status.RecoveryPoints; len(points) > 0 && !listed && name != s.ledger.Live.Cluster {
			status.RecoveryPoints, listed = points, true
		}
	}
}

// timeAction times an action from its stored start, so the figure survives a restart.
func (s *situation) timeAction(status *dr.DRPlacementControlStatus, done bool) *dr.ActionTime {
	run := s.ledger.Run
	if run == nil {
		if before := s.DRPC.Status.Protection; before != nil && before.Run != nil && before.Run.Action == "" {
			status.ActionStartTime = nil // What began as a first deployment was an adoption.
		}
		return nil
	}
	status.ActionStartTime, status.ActionDuration = &metav1.Time{Time: run.StartTime.Truncate(time.Second)}, nil
	if !done {
		return nil
	}
	s.ledger.Run = nil
	status.ActionDuration = &metav1.Duration{Duration: max(s.Now.Sub(run.StartTime.Time), 0).Round(time.Millisecond)}
	if run.Action == "" {
		return nil
	}
	finished := dr.ActionTime{Action: run.Action, Duration: *status.ActionDuration}
	status.ActionTimes = slices.DeleteFunc(status.ActionTimes, func(t dr.ActionTime) bool { return t.Action == run.Action })
	status.ActionTimes = append(status.ActionTimes, finished)
	return &finished
}
