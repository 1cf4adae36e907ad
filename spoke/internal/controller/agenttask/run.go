package agenttask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/tasklog"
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
	log     *attemptLog
}

func newRun(s dependencies, task *lifeboatv1.AgentTask) run {
	r := run{
		dependencies: s, task: task, status: &statusWriter{client: s.client, live: s.live, errors: s.errors, task: task.DeepCopy()},
		tracker: progress.New(cmp.Or(task.Status.StartTime, new(metav1.Now().Rfc3339Copy()))), log: newAttemptLog(task),
	}
	r.tracker.Log = r.log.Log
	return r
}

// do takes the task to its final phase, unless the agent stops first. agentCtx ends when
// the agent stops, and taskCtx also when the task is cancelled.
func (r run) do(agentCtx, taskCtx context.Context) {
	agentCtx, taskCtx = tasklog.Into(agentCtx, r.log.Log), tasklog.Into(taskCtx, r.log.Log)
	err := r.status.mustWrite(agentCtx, func(status *lifeboatv1.AgentTaskStatus) {
		status.Run, status.Attempts, status.Log = r.tracker.Run(), r.task.Status.Attempts+1, r.log.seal()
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
	final.Attempts, final.Log = r.task.Status.Attempts+1, r.log.seal()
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
			_ = r.status.write(ctx, func(status *lifeboatv1.AgentTaskStatus) { status.Run, status.Log = r.tracker.Run(), r.log.seal() })
		}
	}()
	return func() { close(stopping); <-stopped }
}

const (
	writeTimeout = 30 * time.Second
	retryPause   = time.Second
)

var errTaskEnded = errors.New("the task has ended, or was removed")

// statusWriter is the only writer of a running task's status. It never changes a final one.
type statusWriter struct {
	client client.Client
	live   client.Reader
	errors *controller.Errors

	mu   sync.Mutex
	task *lifeboatv1.AgentTask
}

func (s *statusWriter) write(ctx context.Context, change func(*lifeboatv1.AgentTaskStatus)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		changed := s.task.DeepCopy()
		if change(&changed.Status); equality.Semantic.DeepEqual(changed.Status, s.task.Status) {
			return nil
		}
		if s.task.Status.Phase.Final() {
			return errTaskEnded
		}
		err := s.client.Status().Update(ctx, changed)
		if err == nil {
			s.task = changed
		} else if apierrors.IsConflict(err) {
			return errors.Join(s.refresh(ctx), err)
		}
		return err
	})
	if apierrors.IsNotFound(err) {
		return errTaskEnded
	}
	return err
}

func (s *statusWriter) current() *lifeboatv1.AgentTask {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.task
}

func (s *statusWriter) refresh(ctx context.Context) error {
	current := &lifeboatv1.AgentTask{}
	if err := s.live.Get(ctx, client.ObjectKeyFromObject(s.task), current); err != nil {
		return err
	}
	if current.UID != s.task.UID {
		return errTaskEnded
	}
	s.task = current
	return nil
}

// mustWrite retries until the write succeeds, the task has ended or ctx ends.
func (s *statusWriter) mustWrite(ctx context.Context, change func(*lifeboatv1.AgentTaskStatus)) error {
	return wait.PollUntilContextCancel(ctx, retryPause, true, func(ctx context.Context) (bool, error) {
		err := s.write(ctx, change)
		if err == nil || errors.Is(err, errTaskEnded) {
			return true, err
		}
		// The status is what cannot be written, so the error is shown only as an Event.
		_, _ = s.errors.Handle(ctx, s.current(), 0, fmt.Errorf("writing the status: %w", err), func(conditions.Condition) error { return nil })
		return false, nil
	})
}

// savePendingHooks records the post hooks that must still run, so that the next agent runs them after a crash.
func (s *statusWriter) savePendingHooks(ctx context.Context, owed []lifeboatv1.OwedHook) error {
	return s.write(ctx, func(status *lifeboatv1.AgentTaskStatus) { status.OwedHooks = owed })
}
