package runner

import "context"

// slots bound the pods that run at once. A modest job holds a routine slot besides its own.
type slots struct{ routine, urgent, modest chan struct{} }

func newSlots(options Options) slots {
	return slots{
		routine: make(chan struct{}, options.Routine), urgent: make(chan struct{}, options.Urgent), modest: make(chan struct{}, max(options.Routine/4, 1)),
	}
}

// take waits for a turn to run a pod.
func (s slots) take(ctx context.Context, job Job) (release func(), _ error) {
	switch {
	case job.Urgent:
		return takeEach(ctx, s.urgent)
	case job.LowPriority:
		return takeEach(ctx, s.modest, s.routine)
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
