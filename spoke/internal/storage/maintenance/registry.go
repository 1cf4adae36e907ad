package maintenance

import (
	"context"
	"fmt"
	"sync"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Registry maps each store to its running keeper. Its zero value is usable.
type Registry struct {
	mu      sync.Mutex
	keepers map[string]runningKeeper
}

type runningKeeper struct {
	keeper *Keeper
	ended  <-chan struct{}
}

// task is work that a caller of the Registry waits for.
type task struct {
	// ctx ends when the caller gives up.
	ctx  context.Context
	do   work
	done chan error
}

// Run runs a keeper until ctx ends. A store has one at a time.
func (d *Registry) Run(ctx context.Context, k *Keeper) {
	d.mu.Lock()
	if d.keepers == nil {
		d.keepers = map[string]runningKeeper{}
	}
	d.keepers[k.store.Name()] = runningKeeper{k, ctx.Done()}
	d.mu.Unlock()
	k.Run(ctx)
}

// Clean has the store's keeper delete a backup, complete or not. It returns only once the keeper has stopped working on it.
func (d *Registry) Clean(ctx context.Context, storeName string, stored lifeboatv1.StoredBackup) error {
	d.mu.Lock()
	current, known := d.keepers[storeName]
	d.mu.Unlock()
	if known {
		e := task{ctx: ctx, do: deleteBackup(current.keeper.store, stored), done: make(chan error, 1)}
		select {
		case current.keeper.tasks <- e:
			return <-e.done
		case <-ctx.Done():
			return ctx.Err()
		case <-current.ended:
		}
	}
	return fmt.Errorf("this cluster is not, or not yet, the keeper of store %s: check that its BackupBucket is Ready", storeName)
}

// runTasks runs tasks as they arrive, until the chores are due again.
func (k *Keeper) runTasks(ctx context.Context, due <-chan time.Time) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
			return
		case e := <-k.tasks:
			taskCtx, cancel := context.WithCancel(ctx)
			stop := context.AfterFunc(e.ctx, cancel)
			e.done <- k.lease.hold(taskCtx, e.do)
			stop()
			cancel()
		}
	}
}
