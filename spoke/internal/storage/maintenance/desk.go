package maintenance

import (
	"context"
	"fmt"
	"sync"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Registry leads to the keepers that run. Its zero value is usable.
type Registry struct {
	mu     sync.Mutex
	onDuty map[string]duty
}

type duty struct {
	keeper *Keeper
	ended  <-chan struct{}
}

// errand is work that somebody waits for.
type errand struct {
	// wanted ends when the caller gives up.
	wanted context.Context
	do     work
	done   chan error
}

// Run runs a keeper until ctx ends. A store has one at a time.
func (d *Registry) Run(ctx context.Context, k *Keeper) {
	d.mu.Lock()
	if d.onDuty == nil {
		d.onDuty = map[string]duty{}
	}
	d.onDuty[k.store.Name()] = duty{k, ctx.Done()}
	d.mu.Unlock()
	k.Run(ctx)
}

// Clean has the store's keeper delete a backup, whole or not. It returns once the keeper has stopped doing so.
func (d *Registry) Clean(ctx context.Context, storeName string, stored lifeboatv1.StoredBackup) error {
	d.mu.Lock()
	current, known := d.onDuty[storeName]
	d.mu.Unlock()
	if known {
		e := errand{wanted: ctx, do: cleaning(current.keeper.store, stored), done: make(chan error, 1)}
		select {
		case current.keeper.errands <- e:
			return <-e.done
		case <-ctx.Done():
			return ctx.Err()
		case <-current.ended:
		}
	}
	return fmt.Errorf("this cluster is not, or not yet, the keeper of store %s: check that its BackupBucket is Ready", storeName)
}

// runErrands does errands as they come, until the next pass is due.
func (k *Keeper) runErrands(ctx context.Context, due <-chan time.Time) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-due:
			return
		case e := <-k.errands:
			doing, cancel := context.WithCancel(ctx)
			stop := context.AfterFunc(e.wanted, cancel)
			e.done <- k.lease.hold(doing, e.do)
			stop()
			cancel()
		}
	}
}
