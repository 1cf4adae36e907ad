package runner

import (
	"context"
	"sync"
	"time"
)

// recheck is how often a wait looks at its deadlines, and tries again what the API server failed.
const recheck = 5 * time.Second

// bell wakes those who wait for a change to the Runner's objects in a namespace.
type bell struct {
	mu        sync.Mutex
	listeners map[chan struct{}]string
}

// listen returns a channel that has rung once already, for what changed before.
func (b *bell) listen(namespace string) (rung <-chan struct{}, leave func()) {
	listener := make(chan struct{}, 1)
	listener <- struct{}{}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listeners == nil {
		b.listeners = map[chan struct{}]string{}
	}
	b.listeners[listener] = namespace
	return listener, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.listeners, listener)
	}
}

func (b *bell) ring(namespace string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for listener, wanted := range b.listeners {
		// Only ring sends, and under the lock, so this cannot block.
		if wanted == namespace && len(listener) == 0 {
			listener <- struct{}{}
		}
	}
}

// await calls done after each change, until it holds or fails.
func (b *bell) await(ctx context.Context, namespace string, done func() (bool, error)) error {
	rung, leave := b.listen(namespace)
	defer leave()
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-rung:
		case <-time.After(recheck):
		}
		if ok, err := done(); ok || err != nil {
			return err
		}
	}
}
