package controller

import (
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// AgentWorkName names the work and the view that carry a cluster's leases and its heartbeat.
const AgentWorkName = "lifeboat-agent"

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

const urgentPriority = 100

// UrgentFirst makes a controller take the requests for which urgent holds before all others, whichever event brought them.
func UrgentFirst(options controller.Options, urgent func(reconcile.Request) bool) controller.Options {
	options.NewQueue = func(name string, limiter workqueue.TypedRateLimiter[reconcile.Request]) Queue {
		queue := priorityqueue.New(name, func(o *priorityqueue.Opts[reconcile.Request]) { o.RateLimiter = limiter })
		return urgentFirst{queue, urgent, sync.OnceFunc(queue.ShutDown)}
	}
	return options
}

// newQueue serves the heartbeat first. Behind a thousand applications it would be late, and a busy cluster would look dead.
func newQueue() Queue {
	options := UrgentFirst(Options(), func(request reconcile.Request) bool { return request.Name == AgentWorkName })
	return options.NewQueue("", options.RateLimiter)
}

type urgentFirst struct {
	priorityqueue.PriorityQueue[reconcile.Request]
	urgent   func(reconcile.Request) bool
	shutDown func()
}

// ShutDown may be called twice, as a Loop and its controller do. The priority queue's own would panic.
func (q urgentFirst) ShutDown() { q.shutDown() }

func (q urgentFirst) AddWithOpts(options priorityqueue.AddOpts, requests ...reconcile.Request) {
	for _, request := range requests {
		options := options
		if q.urgent(request) {
			options.Priority = new(urgentPriority)
		} else if options.Priority != nil && *options.Priority == urgentPriority {
			options.Priority = nil // A requeue inherits the priority of a request that is no longer urgent.
		}
		q.PriorityQueue.AddWithOpts(options, request)
	}
}

func (q urgentFirst) Add(request reconcile.Request) { q.AddWithOpts(priorityqueue.AddOpts{}, request) }

func (q urgentFirst) AddAfter(request reconcile.Request, after time.Duration) {
	q.AddWithOpts(priorityqueue.AddOpts{After: after}, request)
}

func (q urgentFirst) AddRateLimited(request reconcile.Request) {
	q.AddWithOpts(priorityqueue.AddOpts{RateLimited: true}, request)
}
