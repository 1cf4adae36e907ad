package drplan

import (
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// noteLoss copies from the application's history how it has come to its target, so that the plan's report outlasts that history.
func noteLoss(move *lifeboatv1.Move, drpc *dr.DRPlacementControl) {
	if drpc == nil || drpc.Status.Protection == nil || drpc.Status.Protection.Live == nil || drpc.Status.Protection.Live.Cluster != move.To {
		return
	}
	history := drpc.Status.History
	if at := slices.IndexFunc(history, func(record dr.ActionRecord) bool { return record.WentLive() && record.From != record.To }); at >= 0 && history[at].To == move.To {
		move.Action, move.Point, move.Loss = string(history[at].Action), history[at].Point, *history[at].Loss.DeepCopy()
	}
}
