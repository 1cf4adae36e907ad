package plan

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/verdict"
)

// maxMessage lets the status of a plan hold thousands of applications.
const maxMessage = 300

// untouched reports whether the spec is as the plan found it, but for the end of a dry run.
func untouched(move *lifeboatv1.Move, drpc *dr.DRPlacementControl) bool {
	return drpc.Generation == move.Generation ||
		move.DryRun && drpc.Generation == move.Generation+1 && !drpc.Spec.DryRun && drpc.Spec.Action == ""
}

// nextSpec is the edit that a person would make, or nil if none is the plan's to make.
func nextSpec(move *lifeboatv1.Move, action lifeboatv1.PlanAction, drpc *dr.DRPlacementControl) *dr.DRPlacementControlSpec {
	spec := drpc.Spec.DeepCopy()
	switch {
	case !untouched(move, drpc), !spec.DryRun && spec.Action == dr.Action(action) && drpc.Destination() == move.To:
		return nil
	case spec.DryRun:
		// The API server lets a dry run end only with no action.
		spec.DryRun, spec.Action = false, ""
	case action == lifeboatv1.PlanRelocate:
		spec.Action, spec.PreferredCluster = dr.ActionRelocate, move.To
	default:
		spec.Action, spec.FailoverCluster = dr.ActionFailover, move.To
		if ledger := drpc.Status.Protection; ledger != nil && spec.RecoveryPoint == ledger.UsedRecoveryPoint {
			spec.RecoveryPoint = ""
		}
	}
	return spec
}

// follow takes in what has become of an application. Its DRPlacementControl is nil if that is gone.
func follow(move *lifeboatv1.Move, drpc *dr.DRPlacementControl, timeout time.Duration, now time.Time) {
	switch {
	case drpc == nil || drpc.DeletionTimestamp != nil:
		end(move, lifeboatv1.MoveOverridden, "Its DRPlacementControl was deleted", now)
	case !untouched(move, drpc) && (drpc.Spec.DryRun || drpc.Destination() != move.To):
		end(move, lifeboatv1.MoveOverridden, "Its spec was edited after the plan started, and does not ask for "+move.To+": the plan leaves it alone", now)
	case move.State.Active():
		state, message := progress(move, drpc)
		message = strings.ToValidUTF8(message[:min(len(message), maxMessage)], "")
		switch {
		case state == lifeboatv1.MoveReady:
			end(move, state, "", now)
		case !now.Before(deadline(move, timeout)):
			end(move, lifeboatv1.MoveFailed, fmt.Sprintf("Not ready within %s, and its action stays in force. %s", timeout, message), now)
		default:
			move.State, move.Message = state, message
		}
	}
}

// progress believes only a status that answers the spec, and only workloads that were seen in the live epoch.
func progress(move *lifeboatv1.Move, drpc *dr.DRPlacementControl) (lifeboatv1.MoveState, string) {
	status := &drpc.Status
	ledger, available := status.Protection, verdict.Of(status.Conditions, dr.ConditionAvailable)
	switch {
	case drpc.Spec.DryRun || drpc.Destination() != move.To || status.ObservedGeneration != drpc.Generation:
		return lifeboatv1.MoveMoving, "Waiting for the action to be taken up"
	case ledger == nil || ledger.Live == nil || ledger.Live.Cluster != move.To || ledger.Pending != nil || !available.IsTrue():
		return lifeboatv1.MoveMoving, fmt.Sprintf("%s: %s", status.Phase, cmp.Or(available.Message, string(status.Progression)))
	case status.Workloads == nil || status.Workloads.Epoch != ledger.Live.Epoch:
		return lifeboatv1.MoveStarting, "Waiting for " + move.To + " to report on the workloads"
	case !status.Workloads.Ready:
		return lifeboatv1.MoveStarting, "Waiting for " + status.Workloads.Waiting
	}
	return lifeboatv1.MoveReady, ""
}

func deadline(move *lifeboatv1.Move, timeout time.Duration) time.Time {
	return cmp.Or(move.StartTime, &metav1.Time{}).Add(timeout)
}

func end(move *lifeboatv1.Move, state lifeboatv1.MoveState, message string, now time.Time) {
	move.State, move.Message, move.CompletionTime = state, message, new(metav1.NewTime(now))
}
