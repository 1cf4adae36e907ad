package agenttask

import (
	"context"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// drill starts afresh after a crash, and cleans up however it ends.
func (r run) drill(alive, wanted context.Context, order lifeboatv1.DrillOrder) (*lifeboatv1.DrillResult, error) {
	if r.resumed() {
		r.tracker.Step("removing what an earlier attempt left")
		if err := r.drills.Tidy(alive, r.task.UID); err != nil {
			return nil, err
		}
		r.tracker.Warn("the agent restarted, so the drill began again")
	}
	if err := r.mayAttempt(wanted); err != nil {
		return nil, err
	}
	if _, err := r.awaitStore(wanted); err != nil {
		return nil, err
	}
	defer func() {
		r.tracker.Step("cleaning up")
		if err := r.drills.Tidy(alive, r.task.UID); err != nil {
			r.tracker.Fault(err.Error())
		}
	}()
	return r.drills.Run(wanted, r.task.UID, order, r.tracker)
}
