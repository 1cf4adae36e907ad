package application

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// StepOf says what a backup, a restore or a drill that has not ended is doing. What holds it up comes before the step that its
// agent last reported, since that stays in the status when the cluster dies.
func StepOf(run *lifeboatv1.Run) string {
	step := cmp.Or(run.Message, run.Progress.Step)
	if step == "" && run.Phase == lifeboatv1.PhaseReadyToStart {
		return "sending it to the cluster's agent"
	}
	return step
}

// DrillState is a drill's phase, or else the state of its schedule. Fault says why the schedule is not valid.
func DrillState(drill *lifeboatv1.DRDrill) (state, fault string) {
	status := &drill.Status
	switch ready := conditions.Of(status.Conditions, lifeboatv1.ConditionReady); {
	case ready.Status == metav1.ConditionFalse:
		return ready.Reason, ready.Message
	case status.Phase == "" && status.NextScheduleTime != nil:
		return "Scheduled", ""
	default:
		return string(cmp.Or(status.Phase, lifeboatv1.PhaseNew)), ""
	}
}
