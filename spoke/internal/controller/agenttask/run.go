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

// reportInterval throttles progress, each change of which travels to the hub.
const reportInterval = time.Second

// run is one agent's attempt at a task.
type run struct {
	site
	// task is as the attempt found it.
	task    *lifeboatv1.AgentTask
	scribe  *scribe
	tracker *progress.Tracker
}

func newRun(s site, task *lifeboatv1.AgentTask) run {
	return run{
		site: s, task: task, scribe: &scribe{client: s.client, live: s.live, task: task.DeepCopy()},
		tracker: progress.New(cmp.Or(task.Status.StartTime, new(metav1.Now().Rfc3339Copy()))),
	}
}

// do takes the task to its final phase, unless the agent stops first, which ends alive. A cancel ends wanted.
func (r run) do(alive, wanted context.Context) {
	err := r.scribe.insist(alive, func(status *lifeboatv1.AgentTaskStatus) {
		status.Run, status.Attempts = r.tracker.Run(), r.task.Status.Attempts+1
	})
	if err != nil {
		return
	}
	stopReporting := r.report(alive)
	final, err := r.perform(alive, wanted)
	stopReporting()
	if alive.Err() != nil {
		return
	}
	if final.Phase == "" {
		final.Run = r.tracker.Ended(err)
	}
	if err != nil && wanted.Err() != nil {
		final.Phase, final.Message = lifeboatv1.PhaseCancelled, "it was cancelled"
	}
	final.Attempts = r.task.Status.Attempts + 1
	if r.scribe.insist(alive, func(status *lifeboatv1.AgentTaskStatus) { *status = final }) == nil {
		log.FromContext(alive).Info("A task ended", "phase", final.Phase, "message", final.Message)
	}
}

func (r run) report(ctx context.Context) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-time.After(reportInterval):
				// The next report, or the final one, makes up for one that fails.
				_ = r.scribe.write(ctx, func(status *lifeboatv1.AgentTaskStatus) { status.Run = r.tracker.Run() })
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
