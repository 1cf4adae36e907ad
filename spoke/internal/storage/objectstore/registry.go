package objectstore

import (
	"errors"
	"fmt"
	"sync"
)

// ErrUnknownStore means that the hub has not given the agent this store, or not yet.
var ErrUnknownStore = errors.New("the hub has not sent it to this cluster: check that its BackupBucket exists and is Ready")

// Registry holds the stores that the hub has sent. Its zero value is empty and
// usable. Look a store up for each job, since credentials rotate.
type Registry struct {
	mu          sync.Mutex
	stores      map[string]Store
	subscribers []chan struct{}
	loaded      chan struct{}
}

// Loaded is closed by MarkLoaded. Until then a missing store may simply not have been loaded yet.
func (r *Registry) Loaded() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.latch()
}

// MarkLoaded says that all stores which the hub had sent before this process began are set.
func (r *Registry) MarkLoaded() {
	r.mu.Lock()
	defer r.mu.Unlock()
	select {
	case <-r.latch():
	default:
		close(r.loaded)
	}
}

func (r *Registry) latch() chan struct{} {
	if r.loaded == nil {
		r.loaded = make(chan struct{})
	}
	return r.loaded
}

// Get returns the store of that name, or ErrUnknownStore.
func (r *Registry) Get(name string) (Store, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if found, ok := r.stores[name]; ok {
		return found, nil
	}
	return nil, fmt.Errorf("store %s: %w", name, ErrUnknownStore)
}

// Changed returns a new channel that fires when a store is added, changed or
// usable again. Signals that pile up are merged.
func (r *Registry) Changed() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	subscriber := make(chan struct{}, 1)
	r.subscribers = append(r.subscribers, subscriber)
	return subscriber
}

// Set adds or replaces a store.
func (r *Registry) Set(s Store) {
	r.mu.Lock()
	if r.stores == nil {
		r.stores = map[string]Store{}
	}
	r.stores[s.Name()] = s
	r.mu.Unlock()
	r.Announce()
}

// Remove forgets a store.
func (r *Registry) Remove(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.stores, name)
}

// Announce tells the subscribers that a store is worth trying again.
func (r *Registry) Announce() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, subscriber := range r.subscribers {
		select {
		case subscriber <- struct{}{}:
		default:
		}
	}
}
