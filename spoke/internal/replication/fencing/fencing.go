// Package fencing learns from the stores of an epoch that went live without this cluster being told.
package fencing

import (
	"context"
	"sync/atomic"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// longestPause is between two looks at a store. A primary looks once an interval, if that is shorter.
const longestPause = time.Minute

// Watcher looks for a newer epoch for as long as one order stands.
type Watcher struct {
	Scope *job.Scope

	watched map[string]bool
	newer   atomic.Pointer[dr.Promotion]
}

// NewerEpoch is the latest promotion that a store has shown, or nil.
func (w *Watcher) NewerEpoch() *dr.Promotion { return w.newer.Load() }

// Watch begins to look above an epoch in each store of the group. With writeMarker it also tells them of the live one.
func (w *Watcher) Watch(group *dr.VolumeReplicationGroup, above dr.Epoch, writeMarker bool) {
	pause, live := longestPause, *group.Spec.Order.Live.DeepCopy()
	if group.Spec.Order.Step != dr.StepStandby {
		pause = min(pause, decide.Interval(group))
	}
	if w.watched == nil {
		w.watched = map[string]bool{}
	}
	for _, store := range group.Spec.S3Profiles {
		if !w.watched[store] {
			w.watched[store] = true
			// Each store goes at its own pace, since one may hang.
			go w.poll(store, pause, above, live, writeMarker)
		}
	}
}

func (w *Watcher) poll(name string, pause time.Duration, above dr.Epoch, live dr.Promotion, writeMarker bool) {
	scope, ticker := w.Scope, time.NewTicker(pause)
	defer ticker.Stop()
	for {
		// A store that fails proves nothing. The sync reports its failure.
		_ = scope.CallStore(scope.Ctx, name, func(ctx context.Context, store objectstore.Store) error {
			writeMarker = writeMarker && scope.Prefix.WriteEpochMarker(ctx, store, live) != nil
			found, err := scope.Prefix.NewerEpoch(ctx, store, above)
			w.keepLatest(found)
			return err
		})
		select {
		case <-scope.Ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (w *Watcher) keepLatest(found *dr.Promotion) {
	for known := w.newer.Load(); found != nil && (known == nil || known.Epoch.Number < found.Epoch.Number); known = w.newer.Load() {
		if w.newer.CompareAndSwap(known, found) {
			w.Scope.WakeAfter(0)
		}
	}
}
