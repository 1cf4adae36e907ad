package drpc

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// announce records an Event for a new phase and for what is new in the history, and a Warning for each turn to a bad state.
func (r *reconciler) announce(ctx context.Context, drpc *dr.DRPlacementControl, before dr.DRPlacementControlStatus) {
	for _, event := range append(eventsOf(&before, &drpc.Status), historyEvents(before.History, drpc.Status.History)...) {
		log.FromContext(ctx).Info(event.Message, "reason", event.Reason)
		conditions.Announce(r.recorder, drpc, event)
	}
}

// eventsOf lists the Events of a change of status. A False condition is a Warning.
func eventsOf(before, after *dr.DRPlacementControlStatus) (events []conditions.Condition) {
	if after.Phase != before.Phase && after.Progression != dr.ProgressionPaused {
		events = append(events, conditions.True(after.Phase, "%s", conditions.Of(after.Conditions, dr.ConditionAvailable).Message))
	}
	// The history has the Events of a rollback that has begun, but not the cause of a failure.
	if ended := after.Rollback; ended.In(dr.RollbackRefused, dr.RollbackFailed, dr.RollbackIgnored) && (!before.Rollback.In(ended.Phase) || before.Rollback.ID != ended.ID) {
		events = append(events, conditions.False("Rollback"+ended.Phase, "to point %s: %s", ended.Request.Point, ended.Message))
	}
	return append(events, conditions.NewFaults(faultsOf(before, nil), faultsOf(after, before.Conditions))...)
}

// faultsOf picks the conditions that are bad, and not just waiting for an ordinary step.
func faultsOf(status *dr.DRPlacementControlStatus, earlier []metav1.Condition) []metav1.Condition {
	return slices.DeleteFunc(slices.Clone(status.Conditions), func(c metav1.Condition) bool {
		switch reason := dr.Reason(c.Reason); {
		case c.Status != metav1.ConditionFalse || c.Type == controller.ConditionReconciled:
			return true // The reporter announces failed reconciles.
		case c.Type == dr.ConditionAvailable && status.Progression == dr.ProgressionPaused,
			c.Type == dr.ConditionPeerReady && status.CleanUpBlocked():
			return false
		case reason == dr.ReasonNoPVCs || reason == dr.ReasonVolumeNotWhole:
			// A new application lacks PVCs for a moment, and an old primary resyncs after each failover.
			return !meta.IsStatusConditionTrue(earlier, c.Type)
		default:
			return !application.IsFault(reason) && !slices.Contains(obstacles, reason)
		}
	})
}

// obstacles are the reasons under which a cluster is out of use until a person acts.
var obstacles = []dr.Reason{
	dr.ReasonWaitingForCluster, dr.ReasonWaitingForLink, dr.ReasonWaitingForFencing, dr.ReasonClusterLost, dr.ReasonForeignGroup, dr.ReasonSuperseded,
}

// refuseNewer reports whether a later release wrote the ledger. It only records an Event, since writing the status would drop
// the fields that this release does not know.
func (r *reconciler) refuseNewer(ctx context.Context, drpc *dr.DRPlacementControl) bool {
	if drpc.Status.Protection == nil {
		return false
	}
	err := version.CheckFormat("status.protection", int(drpc.Status.Protection.FormatVersion), dr.LedgerFormat)
	if err != nil {
		log.FromContext(ctx).Error(err, "Nothing is ordered")
		r.recorder.Eventf(drpc, nil, corev1.EventTypeWarning, string(dr.ReasonNewerFormat), "Reconcile", "Nothing is ordered: %v", err)
	}
	return err != nil
}
