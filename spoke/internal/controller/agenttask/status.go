package agenttask

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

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
