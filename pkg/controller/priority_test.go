package controller

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func drain(queue Queue) (served []string) {
	for synctest.Wait(); queue.Len() > 0; synctest.Wait() {
		request, _ := queue.Get()
		served = append(served, request.Name)
	}
	return served
}

func TestUrgentRequestsComeFirstHoweverTheyAreAdded(t *testing.T) {
	withPriority := func(priority int) func(Queue, reconcile.Request) {
		return func(queue Queue, request reconcile.Request) {
			queue.(priorityqueue.PriorityQueue[reconcile.Request]).AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, request)
		}
	}
	for name, add := range map[string]func(Queue, reconcile.Request){
		"by an event":                  Queue.Add,
		"by a retry":                   Queue.AddRateLimited,
		"by a timer":                   func(queue Queue, request reconcile.Request) { queue.AddAfter(request, time.Millisecond) },
		"by the initial list":          withPriority(-100),
		"by a requeue that was urgent": withPriority(urgentPriority),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				options := UrgentFirst(Options(), func(request reconcile.Request) bool { return request.Name == "urgent" })
				queue := options.NewQueue("", options.RateLimiter)
				defer queue.ShutDown()
				for _, name := range []string{"first", "second", "urgent"} {
					add(queue, reconcile.Request{NamespacedName: types.NamespacedName{Name: name}})
					time.Sleep(time.Second)
				}
				NewWithT(t).Expect(drain(queue)).To(HaveExactElements("urgent", "first", "second"))
			})
		})
	}
}

func TestAHeartbeatDoesNotWaitBehindApplications(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		loop := NewLoop()
		defer loop.queue.ShutDown()
		for _, name := range []string{"shop", "blog", AgentWorkName, "shop", "wiki"} {
			loop.Enqueue(types.NamespacedName{Namespace: "east", Name: name})
		}
		NewWithT(t).Expect(drain(loop.queue)).To(HaveExactElements(AgentWorkName, "shop", "blog", "wiki"))
	})
}

func TestAQueueOutlivesItsShutdown(t *testing.T) {
	loop := NewLoop()
	loop.queue.ShutDown()
	loop.queue.ShutDown()
	loop.Enqueue(types.NamespacedName{Name: "late"})
	if request, stopped := loop.queue.Get(); !stopped {
		t.Errorf("got %v from a queue that was shut down", request)
	}
}
