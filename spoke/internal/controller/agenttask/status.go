package agenttask

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const (
	writeTimeout = 30 * time.Second
	retryPause   = time.Second
)

var errOver = errors.New("the task has ended, or was removed")

// scribe is the only writer of a task's status. It never changes a final one.
type scribe struct {
	client client.Client
	live   client.Reader

	mu   sync.Mutex
	task *lifeboatv1.AgentTask
}

func (s *scribe) write(ctx context.Context, change func(*lifeboatv1.AgentTaskStatus)) error {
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
			return errOver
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
		return errOver
	}
	return err
}

func (s *scribe) refresh(ctx context.Context) error {
	current := &lifeboatv1.AgentTask{}
	if err := s.live.Get(ctx, client.ObjectKeyFromObject(s.task), current); err != nil {
		return err
	}
	if current.UID != s.task.UID {
		return errOver
	}
	s.task = current
	return nil
}

// insist writes until that succeeds, the task is over or ctx ends.
func (s *scribe) insist(ctx context.Context, change func(*lifeboatv1.AgentTaskStatus)) error {
	return wait.PollUntilContextCancel(ctx, retryPause, true, func(ctx context.Context) (bool, error) {
		err := s.write(ctx, change)
		if err == nil || errors.Is(err, errOver) {
			return true, err
		}
		log.FromContext(ctx).Error(err, "Writing a task's status")
		return false, nil
	})
}

// owe is the task's hook.Ledger.
func (s *scribe) owe(ctx context.Context, owed []lifeboatv1.OwedHook) error {
	return s.write(ctx, func(status *lifeboatv1.AgentTaskStatus) { status.OwedHooks = owed })
}
