package runner

import (
	"context"
	"sync"
	"time"
)

// recheck is how often a waiting operation checks its deadlines, and retries a failed read of the API server.
const recheck = 5 * time.Second

// notifier wakes the operations that wait for a change to the Runner's objects in a namespace.
type notifier struct {
	mu        sync.Mutex
	listeners map[chan struct{}]string
}

// subscribe returns a channel that is signalled at each change. It starts out signalled, to cover earlier changes.
func (b *notifier) subscribe(namespace string) (changed <-chan struct{}, unsubscribe func()) {
	listener := make(chan struct{}, 1)
	listener <- struct{}{}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.listeners[listener] = namespace
	return listener, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.listeners, listener)
	}
}

func (b *notifier) notify(namespace string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for listener, wanted := range b.listeners {
		// This cannot block, since there is no other sender and the lock is held.
		if wanted == namespace && len(listener) == 0 {
			listener <- struct{}{}
		}
	}
}

// await calls done after each change, until it holds or fails.
func (b *notifier) await(ctx context.Context, namespace string, done func() (bool, error)) error {
	changed, unsubscribe := b.subscribe(namespace)
	defer unsubscribe()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-time.After(recheck):
		}
		if ok, err := done(); ok || err != nil {
			return err
		}
	}
}
