package agenttask

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
)

// sampleInterval is how often the counters of bytes and objects are written to the status.
const sampleInterval = time.Second

// run is one agent's attempt at a task.
type run struct {
	dependencies
	// task is as the attempt found it.
	task    *lifeboatv1.AgentTask
	status  *statusWriter
	tracker *progress.Tracker
}

func newRun(s dependencies, task *lifeboatv1.AgentTask) run {
	return run{
		dependencies: s, task: task, status: &statusWriter{client: s.client, live: s.live, errors: s.errors, task: task.DeepCopy()},
		tracker: progress.New(cmp.Or(task.Status.StartTime, new(metav1.Now().Rfc3339Copy()))),
	}
}

// do takes the task to its final phase, unless the agent stops first. agentCtx ends when
// the agent stops, and taskCtx also when the task is cancelled.
func (r run) do(agentCtx, taskCtx context.Context) {
	err := r.status.mustWrite(agentCtx, func(status *lifeboatv1.AgentTaskStatus) {
		status.Run, status.Attempts = r.tracker.Run(), r.task.Status.Attempts+1
	})
	if err != nil {
		return
	}
	stopReporting := r.report(agentCtx)
	final, err := r.perform(agentCtx, taskCtx)
	stopReporting()
	if agentCtx.Err() != nil {
		return
	}
	if final.Phase == "" {
		final.Run = r.tracker.Ended(err)
	}
	if err != nil && taskCtx.Err() != nil {
		final.Phase, final.Message = lifeboatv1.PhaseCancelled, "it was cancelled"
	}
	final.Attempts = r.task.Status.Attempts + 1
	if r.status.mustWrite(agentCtx, func(status *lifeboatv1.AgentTaskStatus) { *status = final }) == nil {
		log.FromContext(agentCtx).Info("A task ended", "phase", final.Phase, "message", final.Message)
	}
}

// report writes the status whenever the run changes, and samples its counters in between.
func (r run) report(ctx context.Context) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-r.tracker.Changed():
			case <-time.After(sampleInterval):
			}
			// If this fails, the next report or the final one makes up for it.
			_ = r.status.write(ctx, func(status *lifeboatv1.AgentTaskStatus) { status.Run = r.tracker.Run() })
		}
	}()
	return func() { close(stopping); <-stopped }
}
