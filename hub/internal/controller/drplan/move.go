package drplan

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// maxMessage lets the status of a plan hold thousands of applications.
const maxMessage = 300

// untouched reports whether the spec is as the plan found it, but for the end of a dry run.
func untouched(move *lifeboatv1.Move, drpc *dr.DRPlacementControl) bool {
	return drpc.Generation == move.Generation ||
		move.DryRun && drpc.Generation == move.Generation+1 && !drpc.Spec.DryRun && drpc.Spec.Action == ""
}

// editBlocker says why the plan must not edit a spec that is as it found it, if that is so.
func editBlocker(move *lifeboatv1.Move, spec lifeboatv1.DRPlanSpec, drpc *dr.DRPlacementControl) string {
	switch ledger, asked := drpc.Status.Protection, application.Target(drpc); {
	case ledger == nil || ledger.Live == nil || ledger.HeldGeneration != 0:
		// Any edit would tell the hub that a person has checked where the application runs.
		return "The hub is not sure where it runs: see kubectl lifeboat describe, and move it by hand"
	case asked == move.To:
		return ""
	case ledger.Live.Cluster != spec.From:
		return "It has moved to " + ledger.Live.Cluster + " meanwhile, and is left there"
	case spec.Action == lifeboatv1.PlanRelocate && drpc.Spec.Action == dr.ActionFailover && asked != "" && asked != spec.From:
		return "A failover to " + asked + " is under way, which a relocation would withdraw: let it finish, or abort it"
	}
	return ""
}

// OnItsWay reports whether the plan only follows the action that the spec has. It replaces a
// relocation by a failover, since the source may have died, but never the other way round.
func OnItsWay(move *lifeboatv1.Move, action lifeboatv1.PlanAction, drpc *dr.DRPlacementControl) bool {
	return application.Target(drpc) == move.To &&
		(drpc.Spec.Action == dr.ActionFailover || action == lifeboatv1.PlanRelocate || drpc.Status.Protection.Live.Cluster == move.To)
}

// nextSpec is the edit that a person would make, or nil if none is the plan's to make.
func nextSpec(move *lifeboatv1.Move, action lifeboatv1.PlanAction, drpc *dr.DRPlacementControl) *dr.DRPlacementControlSpec {
	spec := drpc.Spec.DeepCopy()
	switch {
	case !untouched(move, drpc), OnItsWay(move, action, drpc):
		return nil
	case spec.DryRun:
		// The API server lets a dry run end only with no action.
		spec.DryRun, spec.Action = false, ""
	case action == lifeboatv1.PlanRelocate:
		spec.Action, spec.PreferredCluster = dr.ActionRelocate, move.To
	default:
		// A point that is left in the spec would lose far more than the newest.
		spec.Action, spec.FailoverCluster, spec.RecoveryPoint = dr.ActionFailover, move.To, ""
	}
	return spec
}

// follow takes in what has become of an application. Its DRPlacementControl is nil if that is gone.
func follow(move *lifeboatv1.Move, spec lifeboatv1.DRPlanSpec, drpc *dr.DRPlacementControl, now time.Time) {
	switch {
	case drpc == nil || drpc.DeletionTimestamp != nil:
		end(move, lifeboatv1.MoveOverridden, "Its DRPlacementControl was deleted", now)
	case !untouched(move, drpc) && application.Target(drpc) != move.To:
		end(move, lifeboatv1.MoveOverridden, "Its spec was edited after the plan started, and does not ask for "+move.To+": the plan leaves it alone", now)
	case untouched(move, drpc) && editBlocker(move, spec, drpc) != "":
		end(move, lifeboatv1.MoveFailed, editBlocker(move, spec, drpc), now)
	case move.State.Active():
		state, message := progress(move, drpc)
		message = conditions.Clip(message, maxMessage)
		switch {
		case state == lifeboatv1.MoveReady:
			end(move, state, trafficMessage(move, drpc), now)
		case state == lifeboatv1.MoveMoving && lacksPoints(move, drpc):
			end(move, lifeboatv1.MoveFailed, "It has no recovery point to fail over to, and its action stays in force. "+message, now)
		case !now.Before(deadline(move, spec)):
			end(move, lifeboatv1.MoveFailed, fmt.Sprintf("Not ready within %s, and its action stays in force. %s", spec.Timeout.Or(defaultTimeout), message), now)
		default:
			move.State, move.Message = state, message
		}
	}
}

// lacksPoints reports whether the target has found no point of an application that is not known ever to have made one.
func lacksPoints(move *lifeboatv1.Move, drpc *dr.DRPlacementControl) bool {
	status := &drpc.Status
	return application.FailingOverTo(drpc, move.To) && status.ObservedGeneration == drpc.Generation && status.LastGroupSyncTime == nil &&
		conditions.Of(status.Conditions, dr.ConditionAvailable).Reason == string(dr.ReasonNoRecoveryPoint)
}

// progress uses only a status for the current generation.
func progress(move *lifeboatv1.Move, drpc *dr.DRPlacementControl) (lifeboatv1.MoveState, string) {
	status := &drpc.Status
	ledger := status.Protection
	available, workloads := conditions.Of(status.Conditions, dr.ConditionAvailable), conditions.Of(status.Conditions, dr.ConditionWorkloadsReady)
	switch {
	case application.Target(drpc) != move.To || status.ObservedGeneration != drpc.Generation:
		return lifeboatv1.MoveMoving, "Waiting for the action to be taken up"
	case status.Phase == dr.PhaseWaitForUser:
		// The message may be clipped, and describe has all of it.
		return lifeboatv1.MoveMoving, fmt.Sprintf("%s (see kubectl lifeboat describe %s -n %s): %s", status.Phase, drpc.Name, drpc.Namespace, available.Message)
	case ledger == nil || ledger.Live == nil || ledger.Live.Cluster != move.To || ledger.Pending != nil || !available.IsTrue():
		return lifeboatv1.MoveMoving, fmt.Sprintf("%s: %s", status.Phase, cmp.Or(available.Message, string(status.Progression)))
	case workloads.Reason == string(dr.ReasonStarting):
		return lifeboatv1.MoveStarting, workloads.Message
	case !workloads.IsTrue():
		return lifeboatv1.MoveStarting, fmt.Sprintf("%s: %s", workloads.Reason, workloads.Message)
	}
	return lifeboatv1.MoveReady, ""
}

func deadline(move *lifeboatv1.Move, spec lifeboatv1.DRPlanSpec) time.Time {
	return cmp.Or(move.StartTime, &metav1.Time{}).Add(spec.Timeout.Or(defaultTimeout))
}

func end(move *lifeboatv1.Move, state lifeboatv1.MoveState, message string, now time.Time) {
	move.State, move.Message, move.CompletionTime = state, message, new(metav1.NewTime(now))
}
