package pod

import (
	"sync"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
)

// meter reports a job's progress as that of the slowest store that has started and not failed.
type meter struct {
	mu     sync.Mutex
	stores map[string]broker.Progress
}

func (m *meter) note(store string, progress broker.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stores[store] = progress
}

func (m *meter) drop(store string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.stores, store)
}

func (m *meter) read() (slowest broker.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, progress := range m.stores {
		if slowest == (broker.Progress{}) || progress.Done < slowest.Done {
			slowest = progress
		}
	}
	return slowest
}
