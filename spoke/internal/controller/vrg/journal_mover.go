package vrg

import (
	"context"
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// holdDelay spares a relocation a round that its final one would only cut short.
const holdDelay = 10 * time.Second

// rounds is the state of a journal's movers. One round runs at a time.
type rounds struct {
	// results is nil unless a round runs, and is closed at its end.
	results  chan result
	cancel   context.CancelFunc
	transfer *transfer
	backoff  time.Duration
	// retryAt is set while the last round has reached no store.
	retryAt   time.Time
	delivered bool
	// flaw is what was wrong with the last round, although it made a point.
	flaw *lack
	// storeChanges is how many had been announced when the last round began.
	storeChanges int64
}

func (r *rounds) failed() bool { return !r.retryAt.IsZero() }

// collect takes in what the round has done, and ends one that waits for a volume that has gone.
func (j *journal) collect(members []*volume.Volume) {
	r := &j.rounds
	for r.results != nil {
		select {
		case next, open := <-r.results:
			if !open {
				r.end()
				return
			}
			if next.store == "" {
				r.flaw = lackOf(next.err)
				continue
			}
			store := j.holding(next.store)
			if store.err = next.err; next.err == nil {
				store.held, r.delivered = next.point, true
			}
		default:
			if !stillReadable(j.newest, members) {
				r.cancel()
			}
			return
		}
	}
}

// abandon ends the round, if one runs.
func (r *rounds) abandon() {
	if r.results != nil {
		r.cancel()
	}
}

func (r *rounds) end() {
	r.cancel()
	r.results, r.transfer = nil, nil
	if r.delivered {
		r.backoff, r.retryAt = 0, time.Time{}
		return
	}
	r.backoff = nextBackoff(r.backoff)
	r.retryAt = time.Now().Add(r.backoff)
}

func stillReadable(point *draft, members []*volume.Volume) bool {
	for i, pv := range point.pvs {
		if point.Volumes[i].Method == dr.MethodMover &&
			!slices.ContainsFunc(members, func(v *volume.Volume) bool { return v.PV.UID == pv && v.ByMover() && v.Mountable() }) {
			return false
		}
	}
	return true
}

// shipWhenDue starts a round every interval, and sooner after a failure or a change of volumes.
func (j *journal) shipWhenDue(goal volume.Goal, found *findings) {
	due := j.drafted.Add(j.interval())
	switch {
	case j.newest == nil && goal.Order.Step == dr.StepHold:
		due = j.scope.began.Add(holdDelay)
	case j.rounds.failed():
		due = j.rounds.retryAt
	case j.newest == nil || !slices.Equal(j.newest.pvs, pvsOf(found.members)):
		due = goal.Now
	case j.rounds.results == nil && j.storeWorthRetrying():
		due = j.drafted.Add(min(j.interval(), lastRetry))
	}
	j.shipAfter(due, goal, found)
}

func (j *journal) storeWorthRetrying() bool {
	return j.scope.storeChanges.Load() != j.rounds.storeChanges &&
		slices.ContainsFunc(j.group.Spec.S3Profiles, func(name string) bool { return j.holding(name).err != nil })
}

func (j *journal) shipAfter(due time.Time, goal volume.Goal, found *findings) {
	r := &j.rounds
	if r.results != nil {
		return
	}
	if wait := due.Sub(goal.Now); wait > 0 {
		found.recheck = sooner(found.recheck, wait)
		return
	}
	summary := summarize(found.members)
	if goal.Order.Step == dr.StepDrain {
		summary = dr.Point{}
	}
	j.draft(summary, found.members, goal.Now)
	next := newRound(j.scope, j.group, j.newest, found.members)
	next.namespaces = j.namespaces
	if protection := j.group.Spec.KubeObjectProtection; protection != nil && goal.Order.Step != dr.StepDrain {
		hooks, namespaces := protection.DeepCopy().Hooks, j.group.Namespaces()
		next.quiesce = func(ctx context.Context) (func() error, error) { return j.hooks.quiesce(ctx, namespaces, hooks) }
	}
	for name, store := range j.holdings {
		next.previous[name] = store.held
	}
	ctx, cancel := context.WithCancel(j.scope.ctx)
	results := make(chan result, len(next.stores)+1)
	r.results, r.cancel, r.transfer, r.delivered, r.storeChanges = results, cancel, next.transfer, false, j.scope.storeChanges.Load()
	go func() {
		next.run(ctx, func(done result) { results <- done; j.scope.wake() })
		close(results)
		j.scope.wake()
	}()
}
