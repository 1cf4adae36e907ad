package runner

import "context"

// slots limit the pods that run at once. A low-priority job holds a routine slot as well as its own.
type slots struct{ routine, urgent, lowPriority chan struct{} }

func newSlots(options Options) slots {
	return slots{
		routine: make(chan struct{}, options.Routine), urgent: make(chan struct{}, options.Urgent), lowPriority: make(chan struct{}, max(options.Routine/4, 1)),
	}
}

// take waits for a free slot.
func (s slots) take(ctx context.Context, job Job) (release func(), _ error) {
	switch {
	case job.Urgent:
		return takeEach(ctx, s.urgent)
	case job.LowPriority:
		return takeEach(ctx, s.lowPriority, s.routine)
	default:
		return takeEach(ctx, s.routine)
	}
}

func takeEach(ctx context.Context, pools ...chan struct{}) (release func(), _ error) {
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
