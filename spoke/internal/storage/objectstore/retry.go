package objectstore

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// outageLimit is how long a patient job tries a call again after its first failure. It outlasts an outage of a minute.
	outageLimit = 75 * time.Second
	// Any other job tries for a share of the time that its failure would throw away.
	retryShare   = 4
	longestShare = time.Minute

	firstPause   = 150 * time.Millisecond
	longestPause = 5 * time.Second
)

type patienceKey struct{}

// patience is shared by all calls of one job.
type patience struct {
	began time.Time
	// answered is set once a call has succeeded, and spent once the job is to wait no longer.
	answered, spent atomic.Bool
}

// WithLongRetry returns the context of a job that rides out an outage of its store. Nothing that a failover waits for has one.
func WithLongRetry(ctx context.Context) context.Context {
	return context.WithValue(ctx, patienceKey{}, &patience{began: time.Now()})
}

func patienceOf(ctx context.Context) *patience {
	p, _ := ctx.Value(patienceKey{}).(*patience)
	return p
}

// HasLongRetry reports whether the context's job still rides out outages.
func HasLongRetry(ctx context.Context) bool {
	p := patienceOf(ctx)
	return p != nil && !p.spent.Load()
}

// EndLongRetry ends the patience of the context's job, if it has any.
func EndLongRetry(ctx context.Context) {
	if p := patienceOf(ctx); p != nil {
		p.spent.Store(true)
	}
}

// MarkReachable notes that the job's store has been reached. From then on a failed connection counts as an outage.
func MarkReachable(ctx context.Context) {
	if p := patienceOf(ctx); p != nil {
		p.answered.Store(true)
	}
}

// RetryBudget is how long a job that has worked so long, and is not patient, should try a call again.
func RetryBudget(worked time.Duration) time.Duration { return min(worked/retryShare, longestShare) }

// covers tells an outage from a store that is gone or refuses. One that has turned away
// every connection of the job is taken for gone.
func (p *patience) covers(err error) bool {
	return p != nil && (Busy(err) || (p.answered.Load() && Transient(err)))
}

// Backoff paces the tries of one call. Its zero value tries again only in a job that has or had patience.
type Backoff struct {
	// Tries and For are the least that any call gets, whatever its job and its error.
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
	p := patienceOf(ctx)
	limit, tried, outage := b.For, b.failures, p.covers(err)
	switch {
	case !outage:
		// Counted apart, since a URL that was signed before an outage may have run out by its end.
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

// Retry makes a short call, with a timeout for each try. It tries again through an outage if the context's job is patient.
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
