package agenttask

import (
	"context"
	"errors"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/browse"
)

// download goes on after it has answered if the answer is in the bucket, and deletes that when the task is deleted or its
// time is up. So the task's finalizer sees to it that a restarted agent deletes it too.
func (r run) download(agentCtx, taskCtx context.Context, order lifeboatv1.DownloadOrder) (*lifeboatv1.DownloadAnswer, error) {
	// A task that is being deleted needs the store too, for what an earlier attempt has left.
	store, err := r.awaitStore(agentCtx)
	if err != nil {
		return nil, err
	}
	d := &browse.Download{Cluster: r.downloads, Tenant: r.identity(order.Tenant), Task: r.task.UID, Order: order, Store: store, Warn: r.tracker.Warn}
	defer d.CleanUp(agentCtx, r.resumed())
	if r.task.Status.Download == nil {
		if err := r.mayAttempt(taskCtx); err != nil {
			return nil, err
		}
		answer, err := d.Answer(taskCtx)
		if _, missing := errors.AsType[download.NotFoundError](err); missing {
			return &lifeboatv1.DownloadAnswer{NotFound: true}, err
		}
		if err != nil || !answer.InBucket {
			return answer, err
		}
		r.tracker.Step("keeping the answer in the bucket")
		if err := r.status.mustWrite(taskCtx, func(status *lifeboatv1.AgentTaskStatus) { status.Run, status.Download = r.tracker.Run(), answer }); err != nil {
			return nil, err
		}
	}
	select {
	case <-taskCtx.Done():
	case <-time.After(lifeboatv1.DownloadLifetime):
	}
	return nil, nil
}
