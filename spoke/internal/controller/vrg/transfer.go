package vrg

import (
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
)

// progressEvery spares the API servers the progress of movers that are soon done.
const progressEvery = 3 * time.Second

// transfer is the progress of movers that run together.
type transfer struct {
	meter   runner.Meter
	sampled time.Time
	sample  *dr.Transfer
}

func newTransfer() *transfer { return &transfer{sampled: time.Now()} }

// show adds the progress to the findings. A nil transfer has none.
func (t *transfer) show(found *findings) {
	if t == nil {
		return
	}
	if time.Since(t.sampled) >= progressEvery {
		t.sampled = time.Now()
		if sum := t.meter.Sum(); sum.BytesTotal > 0 {
			t.sample = &sum
		}
	}
	found.transfer, found.recheck = t.sample, sooner(found.recheck, progressEvery)
}
