package controller

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// Deferrals put off writes that nothing waits for, in the hope that the next makes
// them needless. The zero value is ready, and safe for concurrent use.
type Deferrals struct {
	mu    sync.Mutex
	since map[types.NamespacedName]time.Time
}

// Left says how much longer an object's write may wait, if it may for length since the
// first time of asking. It is zero from then on, until End.
func (d *Deferrals) Left(key types.NamespacedName, length time.Duration) time.Duration {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.since == nil {
		d.since = map[types.NamespacedName]time.Time{}
	}
	if d.since[key].IsZero() {
		d.since[key] = time.Now()
	}
	return max(0, length-time.Since(d.since[key]))
}

// End says that the object has no write left to put off.
func (d *Deferrals) End(key types.NamespacedName) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.since, key)
}

// Len counts the objects that have been asked about, and have not ended.
func (d *Deferrals) Len() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.since)
}
