package vrg

import (
	"context"
	"time"
)

const (
	firstRetry = 500 * time.Millisecond
	lastRetry  = 15 * time.Second
)

// job is work on a store that runs beside the controller, so that a store that
// hangs never delays an order. Only the group's reconciler touches it.
type job[T any] struct {
	scope *scope
	// quiet, if set, tells the results that need no pass of their own.
	quiet func(T) bool

	running chan outcome[T]
	state   jobState[T]
	backoff time.Duration
	retryAt time.Time
	// storeChanges is how many had been announced when the last attempt began.
	storeChanges int64
}

type outcome[T any] struct {
	value T
	err   error
}

type jobState[T any] struct {
	done  bool
	value T
	// err is the last failure. It stands until an attempt succeeds.
	err     error
	retryIn time.Duration
}

// poll returns the job's state, and starts an attempt if one is due.
func (j *job[T]) poll(attempt func(context.Context) (T, error)) jobState[T] {
	j.collect()
	j.state.retryIn = 0
	if j.state.done || j.running != nil {
		return j.state
	}
	changes := j.scope.storeChanges.Load()
	if wait := time.Until(j.retryAt); wait > 0 && changes == j.storeChanges {
		j.state.retryIn = wait
		return j.state
	}
	running := make(chan outcome[T], 1)
	j.running, j.storeChanges = running, changes
	go func() {
		value, err := attempt(j.scope.ctx)
		running <- outcome[T]{value, err}
		if j.quiet == nil || !j.quiet(value) {
			j.scope.wake()
		}
	}()
	return j.state
}

func (j *job[T]) collect() {
	select {
	case result := <-j.running:
		j.running = nil
		j.state = jobState[T]{done: result.err == nil, value: result.value, err: result.err}
		if result.err == nil {
			j.backoff, j.retryAt = 0, time.Time{}
			return
		}
		j.backoff = nextBackoff(j.backoff)
		j.retryAt = time.Now().Add(j.backoff)
	default:
	}
}

// again makes a job that is done run once more at the next poll.
func (j *job[T]) again() { j.state.done = false }

func nextBackoff(last time.Duration) time.Duration { return min(max(2*last, firstRetry), lastRetry) }
