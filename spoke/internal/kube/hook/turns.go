package hook

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/util/sets"
)

// inUse has a channel for each pod whose annotated hooks a capture is running, which is closed after its post hooks. Backups and recovery
// points run the same ones, and a second freeze would fail, and its thaw would end the first.
var inUse sync.Map

// awaitTurn waits until no other capture runs the annotated hooks of these pods. Every capture takes them in the same order, so none can deadlock.
func (s *Session) awaitTurn(ctx context.Context, calls []Call) error {
	pods := sets.New[string]()
	for _, call := range calls {
		if call.inTurn && call.Runs() {
			pods.Insert(call.In.Namespace + "/" + call.In.Pod)
		}
	}
	for _, pod := range sets.List(pods) {
		done := make(chan struct{})
		for {
			theirs, taken := inUse.LoadOrStore(pod, done)
			if !taken {
				break
			}
			select {
			case <-theirs.(chan struct{}):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		s.turns = append(s.turns, pod)
	}
	return nil
}

func (s *Session) endTurn() {
	for _, pod := range s.turns {
		done, _ := inUse.LoadAndDelete(pod)
		close(done.(chan struct{}))
	}
	s.turns = nil
}
