// Package fencing learns from the stores of an epoch that went live without this cluster being told.
package fencing

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

const (
	// longestPause is between two looks at a store. A primary looks once an interval, if that is shorter.
	longestPause = time.Minute
	// longestStandbyPause applies instead to a standby of a longer interval, which has nothing to stop.
	longestStandbyPause = 5 * time.Minute
	// listingPause is between two listings of a store that has no note of a later epoch, in case that was lost.
	listingPause = 3 * time.Hour
)

// Watcher looks for a newer epoch for as long as one order stands.
type Watcher struct {
	Scope *job.Scope

	watched map[string]context.CancelFunc
	pace    atomic.Pointer[pace]
	newer   atomic.Pointer[dr.Promotion]
}

// pace follows the order, which may be amended.
type pace struct {
	pause time.Duration
	// byNote means that most looks only ask for the note that a later epoch leaves.
	byNote bool
}

// paceOf has a cluster that may run the application rely on notes only if every cluster that could replace it writes them.
func paceOf(group *dr.VolumeReplicationGroup) pace {
	order := group.Spec.Order
	if order.Step == dr.StepStandby {
		return pace{min(max(longestPause, decide.Interval(group)), longestStandbyPause), true}
	}
	return pace{min(longestPause, decide.Interval(group)), order.PointFormat >= recoverypoint.NotesSince}
}

// NewerEpoch is the latest promotion that a store has shown, or nil.
func (w *Watcher) NewerEpoch() *dr.Promotion { return w.newer.Load() }

// Watch begins to look above an epoch in each store of the group. With writeMarker it also tells them of the live one.
func (w *Watcher) Watch(group *dr.VolumeReplicationGroup, above dr.Epoch, writeMarker bool) {
	w.pace.Store(new(paceOf(group)))
	if w.watched == nil {
		w.watched = map[string]context.CancelFunc{}
	}
	for store, stop := range w.watched {
		if !slices.Contains(group.Spec.S3Profiles, store) {
			stop()
			delete(w.watched, store)
		}
	}
	for _, store := range group.Spec.S3Profiles {
		if w.watched[store] == nil {
			var ctx context.Context
			ctx, w.watched[store] = context.WithCancel(w.Scope.Ctx)
			s := &storeWatch{prefix: w.Scope.Prefix, above: above}
			if writeMarker {
				s.unannounced = group.Spec.Order.Live.DeepCopy()
			}
			// Each store goes at its own pace, since one may hang.
			go w.poll(ctx, store, s)
		}
	}
}

func (w *Watcher) poll(ctx context.Context, name string, s *storeWatch) {
	for {
		pace := w.pace.Load()
		due := time.After(pace.pause)
		// A store that fails proves nothing. The sync reports its failure.
		_ = w.Scope.CallStore(ctx, name, func(ctx context.Context, store objectstore.Store) error {
			found, err := s.look(ctx, store, pace.byNote)
			w.keepLatest(found)
			return err
		})
		select {
		case <-ctx.Done():
			return
		case <-due:
		}
	}
}

// storeWatch is the watch of one store.
type storeWatch struct {
	prefix recoverypoint.Prefix
	above  dr.Epoch
	// unannounced is the live epoch, until the store has its marker and notes.
	unannounced *dr.Promotion
	// listed is when the last listing began that found nothing, and after which only a note can say otherwise.
	listed time.Time
}

func (s *storeWatch) look(ctx context.Context, in objectstore.Store, byNote bool) (*dr.Promotion, error) {
	// The notes come first. One without a marker only causes listings, but a marker without one is not seen for hours.
	if live := s.unannounced; live != nil && errors.Join(s.prefix.NoteReplaced(ctx, in, live.Epoch), s.prefix.WriteEpochMarker(ctx, in, *live)) == nil {
		s.unannounced = nil
	}
	if byNote && time.Since(s.listed) < listingPause {
		if replaced, err := s.prefix.Replaced(ctx, in, s.above); err == nil && !replaced {
			return nil, nil
		}
	}
	began := time.Now()
	found, err := s.prefix.NewerEpoch(ctx, in, s.above)
	if s.listed = (time.Time{}); byNote && found == nil && err == nil {
		s.listed = began
	}
	return found, err
}

func (w *Watcher) keepLatest(found *dr.Promotion) {
	for known := w.newer.Load(); found != nil && (known == nil || known.Epoch.Number < found.Epoch.Number); known = w.newer.Load() {
		if w.newer.CompareAndSwap(known, found) {
			w.Scope.WakeAfter(0)
		}
	}
}
