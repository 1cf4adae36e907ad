package drplan

import (
	"fmt"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// LacksTraffic reports whether an application has arrived without its traffic. It is Ready all the same, so that it holds up no other.
func LacksTraffic(move lifeboatv1.Move) bool {
	return move.State == lifeboatv1.MoveReady && move.Message != ""
}

// trafficMessage is empty once traffic goes to the move's target.
func trafficMessage(move *lifeboatv1.Move, drpc *dr.DRPlacementControl) string {
	wait := application.TrafficWait(drpc, move.To)
	if wait == nil {
		return ""
	}
	return conditions.Clip(fmt.Sprintf("It runs on %s, but its traffic has yet to follow (%s): %s", move.To, wait.Reason, wait.Message), maxMessage)
}

// followTraffic updates the message of a move that lacks its traffic, and returns how much longer the plan's end waits for that.
func followTraffic(move *lifeboatv1.Move, spec lifeboatv1.DRPlanSpec, drpc *dr.DRPlacementControl, now time.Time) time.Duration {
	if !LacksTraffic(*move) || move.CompletionTime == nil || drpc == nil || drpc.DeletionTimestamp != nil || application.Target(drpc) != move.To {
		return 0
	}
	if move.Message = trafficMessage(move, drpc); move.Message == "" || spec.Cancel {
		return 0
	}
	timeout := spec.Timeout.Or(defaultTimeout)
	if application.TrafficWait(drpc, move.To).Fault() {
		timeout = min(timeout, application.TrafficFaultTimeout)
	}
	return max(move.CompletionTime.Add(timeout).Sub(now), 0)
}
