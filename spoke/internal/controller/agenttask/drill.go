package agenttask

import (
	"context"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// drill starts from scratch after an agent's restart, and always cleans up.
func (r run) drill(agentCtx, taskCtx context.Context, order lifeboatv1.DrillOrder) (*lifeboatv1.DrillResult, error) {
	if r.resumed() {
		r.tracker.Step("removing what an earlier attempt left")
		if err := r.drills.Tidy(agentCtx, r.task.UID); err != nil {
			return nil, err
		}
		r.tracker.Warn("the agent restarted, so the drill began again")
	}
	if err := r.mayAttempt(taskCtx); err != nil {
		return nil, err
	}
	if _, err := r.awaitStore(taskCtx); err != nil {
		return nil, err
	}
	defer func() {
		r.tracker.Step("cleaning up")
		if err := r.drills.Tidy(agentCtx, r.task.UID); err != nil {
			r.tracker.Fault(err.Error())
		}
	}()
	return r.drills.Run(taskCtx, r.task.UID, order, r.tracker)
}
