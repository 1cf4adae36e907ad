package drpc

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// announce records an Event for a new phase, a new refusal and a loss of protection.
func (r *reconciler) announce(ctx context.Context, drpc *dr.DRPlacementControl, before dr.DRPlacementControlStatus) {
	record := func(eventType, reason, note string) {
		log.FromContext(ctx).Info(note, "reason", reason)
		r.recorder.Eventf(drpc, nil, eventType, reason, "Reconcile", "%s", conditions.Clip(note, conditions.MaxEventNote))
	}
	status := drpc.Status
	available := meta.FindStatusCondition(status.Conditions, dr.ConditionAvailable)
	wasAvailable := meta.FindStatusCondition(before.Conditions, dr.ConditionAvailable)
	switch {
	case status.Progression == dr.ProgressionPaused:
		if before.Progression != dr.ProgressionPaused || wasAvailable == nil || wasAvailable.Reason != available.Reason {
			record(corev1.EventTypeWarning, available.Reason, available.Message)
		}
	case status.Phase != before.Phase:
		record(corev1.EventTypeNormal, string(status.Phase), available.Message)
	}
	protected := meta.FindStatusCondition(status.Conditions, dr.ConditionProtected)
	wasProtected := meta.FindStatusCondition(before.Conditions, dr.ConditionProtected)
	// Every new application lacks PVCs for a moment, since they follow the placement.
	if reason := dr.Reason(protected.Reason); wasProtected != nil && wasProtected.Reason != protected.Reason && application.IsFault(reason) && reason != dr.ReasonNoPVCs {
		record(corev1.EventTypeWarning, protected.Reason, protected.Message)
	}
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
