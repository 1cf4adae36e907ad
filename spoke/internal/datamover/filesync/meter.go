package filesync

import (
	"sync"
	"time"
)

const progressInterval = 200 * time.Millisecond

// meter reports progress, one call at a time and a few times a second.
type meter struct {
	report      func(done, total int64)
	mu          sync.Mutex
	done, total int64
	reported    time.Time
}

func (m *meter) add(bytes int64) {
	if m.report == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.done += bytes
	if time.Since(m.reported) >= progressInterval {
		m.reported = time.Now()
		m.report(m.done, max(m.done, m.total))
	}
}

func (m *meter) finish(total int64) {
	if m.report != nil {
		m.report(total, total)
	}
}
