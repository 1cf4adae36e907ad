package objectstore

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// outageLimit is how long a job with long retries keeps retrying a call. It outlasts an outage of a minute.
	outageLimit = 75 * time.Second
	// After EndLongRetry, a job retries for a fraction of the working time that its failure would waste.
	retryShare   = 4
	longestShare = time.Minute

	firstPause   = 150 * time.Millisecond
	longestPause = 5 * time.Second
)

type retryStateKey struct{}

// retryState is shared by all calls of one job.
type retryState struct {
	began time.Time
	// reachable is set once a call has succeeded, and ended by EndLongRetry.
	reachable, ended atomic.Bool
}

// WithLongRetry returns the context of a job that retries through an outage of its store. Nothing that a failover waits for uses it.
func WithLongRetry(ctx context.Context) context.Context {
	return context.WithValue(ctx, retryStateKey{}, &retryState{began: time.Now()})
}

func retryStateOf(ctx context.Context) *retryState {
	p, _ := ctx.Value(retryStateKey{}).(*retryState)
	return p
}

// HasLongRetry reports whether the context's job still retries through outages.
func HasLongRetry(ctx context.Context) bool {
	p := retryStateOf(ctx)
	return p != nil && !p.ended.Load()
}

// EndLongRetry makes the context's job stop retrying through outages.
func EndLongRetry(ctx context.Context) {
	if p := retryStateOf(ctx); p != nil {
		p.ended.Store(true)
	}
}

// MarkReachable notes that the job's store has been reached. From then on a failed connection counts as an outage.
func MarkReachable(ctx context.Context) {
	if p := retryStateOf(ctx); p != nil {
		p.reachable.Store(true)
	}
}

// RetryBudget is how long a job without long retries should retry a call, given how long it has worked.
func RetryBudget(worked time.Duration) time.Duration { return min(worked/retryShare, longestShare) }

// isOutage distinguishes a temporary outage from a store that is gone or refuses the
// request. A store that the job has never reached counts as gone.
func (p *retryState) isOutage(err error) bool {
	return p != nil && (Busy(err) || (p.reachable.Load() && Transient(err)))
}

// Backoff spaces the tries of one call. Its zero value retries only in a context from WithLongRetry.
type Backoff struct {
	// Tries and For are the minimum number and duration of tries, whatever the job and the error.
	Tries int
	For   time.Duration

	failing            time.Time
	failures, refusals int
}

// Again takes the outcome of a try. If there should be another, it returns true when that is due.
func (b *Backoff) Again(ctx context.Context, err error) bool {
	if err == nil || errors.Is(err, ErrNotFound) {
		MarkReachable(ctx)
		return false
	}
	if b.failures++; b.failures == 1 {
		b.failing = time.Now()
	}
	p := retryStateOf(ctx)
	limit, tried, outage := b.For, b.failures, p.isOutage(err)
	switch {
	case !outage:
		// Count these separately: a URL that was signed before an outage may have expired by its end, and deserves a retry.
		b.refusals++
		tried = b.refusals
	case HasLongRetry(ctx):
		limit = outageLimit
	default:
		limit = max(limit, RetryBudget(b.failing.Sub(p.began)))
	}
	pause, left := wait.Jitter(min(firstPause<<min(b.failures-1, 8), longestPause), 0.2), limit-time.Since(b.failing)
	switch {
	case left > 0:
		pause = min(pause, left)
	case tried >= b.Tries:
		if outage {
			EndLongRetry(ctx) // Its other calls need not each find that out.
		}
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// Retry makes a short call, with a timeout for each try. It retries through an outage if the context has long retries.
func Retry[T any](ctx context.Context, timeout time.Duration, call func(context.Context) (T, error)) (T, error) {
	for backoff := new(Backoff); ; {
		timed, cancel := context.WithTimeout(ctx, timeout)
		value, err := call(timed)
		cancel()
		if !backoff.Again(ctx, err) {
			return value, err
		}
	}
}

// RetryCall is Retry for a call that returns only an error.
func RetryCall(ctx context.Context, timeout time.Duration, call func(context.Context) error) error {
	_, err := Retry(ctx, timeout, func(ctx context.Context) (struct{}, error) { return struct{}{}, call(ctx) })
	return err
}
