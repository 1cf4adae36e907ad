// Package precedence lets the applications that arrive on a cluster go before its backups.
package precedence

import (
	"context"
	"sync"
	"time"
)

// Arrivals knows whether failovers or relocations to the cluster are making progress.
// One that is stuck holds nothing up. The zero value is ready, and safe for concurrent use.
type Arrivals struct {
	mu    sync.Mutex
	until time.Time
}

// Advanced says that an application has taken a step, and is likely to take its next within lull.
func (a *Arrivals) Advanced(lull time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if until := time.Now().Add(lull); until.After(a.until) {
		a.until = until
	}
}

// Underway reports whether GiveWay would wait.
func (a *Arrivals) Underway() bool { return a.left() > 0 }

// GiveWay waits until none is underway, or ctx ends.
func (a *Arrivals) GiveWay(ctx context.Context) {
	for left := a.left(); left > 0; left = a.left() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(left):
		}
	}
}

func (a *Arrivals) left() time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	return time.Until(a.until)
}
