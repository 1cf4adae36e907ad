package job

import (
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
)

// sampleEvery is how often byte counts are read. They change all the time, and each change is a write of the status.
const sampleEvery = 3 * time.Second

// Transfer is the progress of movers that run together.
type Transfer struct {
	Meter runner.Meter

	scope   *Scope
	sampled time.Time
	sample  *dr.Transfer
}

// NewTransfer begins to measure.
func (s *Scope) NewTransfer() *Transfer {
	s.WakeAfter(sampleEvery)
	return &Transfer{scope: s, sampled: time.Now()}
}

// Sample returns the last reading, if there is one. A nil Transfer has none.
func (t *Transfer) Sample() *dr.Transfer {
	if t == nil {
		return nil
	}
	if time.Since(t.sampled) >= sampleEvery {
		t.sampled = time.Now()
		if sum := t.Meter.Sum(); sum.BytesTotal > 0 {
			t.sample = &sum
		}
	}
	t.scope.WakeAfter(sampleEvery)
	return t.sample
}
