package runner

import (
	"sync"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// Meter sums the progress of movers. Its zero value is usable, and a nil one counts nothing.
type Meter struct {
	mutex sync.Mutex
	parts map[string]dr.Transfer
}

// For returns the progress function of one mover.
func (m *Meter) For(name string) func(done, total int64) {
	if m == nil {
		return nil
	}
	return func(done, total int64) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		if m.parts == nil {
			m.parts = map[string]dr.Transfer{}
		}
		m.parts[name] = dr.Transfer{BytesDone: done, BytesTotal: total}
	}
}

// Sum adds up what the movers have last said.
func (m *Meter) Sum() (sum dr.Transfer) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, part := range m.parts {
		sum.BytesDone += part.BytesDone
		sum.BytesTotal += part.BytesTotal
	}
	return sum
}
