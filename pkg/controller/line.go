package controller

import (
	"slices"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// AgentParcel names the work and the view that carry a cluster's leases and its heartbeat.
const AgentParcel = "lifeboat-agent"

// line is first come, first served, but for the agent's parcel. Behind a thousand
// applications a heartbeat would be late, and a busy cluster be taken for dead.
type line []reconcile.Request

func newQueue() workqueue.TypedRateLimitingInterface[reconcile.Request] {
	ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[reconcile.Request]{Queue: &line{}})
	return workqueue.NewTypedRateLimitingQueueWithConfig(Options().RateLimiter, workqueue.TypedRateLimitingQueueConfig[reconcile.Request]{
		DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[reconcile.Request]{Queue: ordered}),
	})
}

func (l *line) Push(request reconcile.Request) {
	at := len(*l)
	if request.Name == AgentParcel {
		at = 0
	}
	*l = slices.Insert(*l, at, request)
}

func (l *line) Pop() reconcile.Request {
	next := (*l)[0]
	*l = (*l)[1:]
	return next
}

func (l *line) Len() int { return len(*l) }

func (*line) Touch(reconcile.Request) {}
