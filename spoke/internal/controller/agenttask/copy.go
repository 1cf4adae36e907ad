package agenttask

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// copiesAtOnce bounds the agent's memory. It holds for each bucket by itself, so one that hangs delays no copy to another.
const copiesAtOnce = 2

// copySlots has a semaphore for each bucket that is copied to.
type copySlots struct {
	mu       sync.Mutex
	byBucket map[string]*semaphore.Weighted
}

func (s *copySlots) of(bucket string) *semaphore.Weighted {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byBucket == nil {
		s.byBucket = map[string]*semaphore.Weighted{}
	}
	if s.byBucket[bucket] == nil {
		s.byBucket[bucket] = semaphore.NewWeighted(copiesAtOnce)
	}
	return s.byBucket[bucket]
}

// copyBackup returns the run of the copy's record, which has the original's times, phase and counts.
func (r run) copyBackup(agentCtx, taskCtx context.Context, order lifeboatv1.CopyOrder) (none lifeboatv1.Run, _ error) {
	// It looks for the record even if the task was cancelled: an earlier try may have written it.
	store, err := r.awaitStore(agentCtx)
	if err != nil {
		return none, err
	}
	to := backuprecord.Location{Store: store, Stored: order.Stored}
	if record, err := to.Read(agentCtx); err == nil {
		return record.Run, nil
	} else if !errors.Is(err, objectstore.ErrNotFound) {
		return none, err
	}
	if err := r.mayAttempt(taskCtx); err != nil {
		return none, err
	}
	r.tracker.Step("waiting for other copies to bucket " + store.Name())
	slots := r.copying.of(store.Name())
	if err := slots.Acquire(taskCtx, 1); err != nil {
		return none, err
	}
	defer slots.Release(1)
	source, err := r.awaitBucket(taskCtx, order.From.Bucket)
	if err != nil {
		return none, err
	}
	r.tracker.Step("copying from bucket " + source.Name())
	record, err := backuprecord.Copy{
		From: backuprecord.Location{Store: source, Stored: order.From.Stored}, To: to, Name: order.Name, Tenant: order.Tenant,
		Pace: r.backups.Movers.Pace, Meter: r.tracker.Meter.For,
	}.Run(objectstore.WithLongRetry(taskCtx))
	if err != nil {
		return none, err
	}
	return record.Run, nil
}
