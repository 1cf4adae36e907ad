package runner

import (
	"context"
)

// slots limit the pods that run at once. A low-priority job holds a routine slot as well as its own.
type slots struct{ routine, urgent, lowPriority chan struct{} }

func newSlots(options Options) slots {
	return slots{
		routine: make(chan struct{}, options.Routine), urgent: make(chan struct{}, options.Urgent), lowPriority: make(chan struct{}, max(options.Routine/4, 1)),
	}
}

// take waits for a free slot.
func (s slots) take(ctx context.Context, job Job) (release func(), _ error) {
	pools := []chan struct{}{s.routine}
	if job.Urgent {
		pools = []chan struct{}{s.urgent}
	} else if job.LowPriority {
		pools = []chan struct{}{s.lowPriority, s.routine}
	}
	taken := 0
	release = func() {
		for _, pool := range pools[:taken] {
			<-pool
		}
	}
	for ; taken < len(pools); taken++ {
		select {
		case <-ctx.Done():
			release()
			return nil, ctx.Err()
		case pools[taken] <- struct{}{}:
		}
	}
	return release, nil
}
