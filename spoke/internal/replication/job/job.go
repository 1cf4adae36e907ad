// Package job runs a group's slow work beside the controller, so that a store that hangs never delays an order.
package job

import (
	"context"
	"time"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
)

const (
	firstRetry = 500 * time.Millisecond
	lastRetry  = 15 * time.Second
)

// Job is work that is tried until it succeeds. The zero value has not begun. Only the group's reconciler touches it.
type Job[T any] struct {
	// Value is the result, once the job is done.
	Value T

	running chan result[T]
	done    bool
	err     error
	backoff time.Duration
	retryAt time.Time
	// storeChanges is how many there had been when the last attempt began.
	storeChanges int64
}

type result[T any] struct {
	value T
	err   error
}

// Observe takes in the result of an attempt that has ended.
func (j *Job[T]) Observe() decide.JobState {
	select {
	case result := <-j.running:
		j.running, j.done, j.Value, j.err = nil, result.err == nil, result.value, result.err
		if !j.done {
			j.backoff = NextBackoff(j.backoff)
			j.retryAt = time.Now().Add(j.backoff)
		}
	default:
	}
	return decide.JobState{Running: j.running != nil, Done: j.done, Failure: Describe(j.err), RetryIn: max(0, time.Until(j.retryAt))}
}

// Ensure starts an attempt, unless the job runs, is done or is backing off. The attempt's end wakes the group.
func (j *Job[T]) Ensure(scope *Scope, attempt func(context.Context) (T, error)) {
	if j.done || j.running != nil {
		return
	}
	changes := scope.StoreChanges.Load()
	if wait := time.Until(j.retryAt); wait > 0 && changes == j.storeChanges {
		scope.WakeAfter(wait)
		return
	}
	running := make(chan result[T], 1)
	j.running, j.storeChanges, j.retryAt = running, changes, time.Time{}
	go func() {
		value, err := attempt(scope.Ctx)
		running <- result[T]{value, err}
		scope.WakeAfter(0)
	}()
}

// Reset forgets the job's result or failure, unless an attempt runs.
func (j *Job[T]) Reset() {
	if j.running == nil {
		*j = Job[T]{}
	}
}

// Task is a Job without a result.
type Task struct{ Job[struct{}] }

// Ensure is that of Job.
func (t *Task) Ensure(scope *Scope, attempt func(context.Context) error) {
	t.Job.Ensure(scope, func(ctx context.Context) (struct{}, error) { return struct{}{}, attempt(ctx) })
}

// NextBackoff doubles the delay after a failure, up to a bound.
func NextBackoff(last time.Duration) time.Duration { return min(max(2*last, firstRetry), lastRetry) }
