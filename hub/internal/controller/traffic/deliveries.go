package traffic

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

const (
	firstRetry = time.Second
	// lastRetry is short, since clients can't reach the application until the receiver knows.
	lastRetry = time.Minute
	jitter    = 0.2
)

// deliveries runs each application's delivery in a goroutine of its own, so that a receiver that hangs delays nothing else.
// What has yet to be delivered follows from the status, so a new hub manager takes it up again.
type deliveries struct {
	mu      sync.Mutex
	running map[types.NamespacedName]*delivery
	// begin runs a function until the controller stops, and enqueue asks for a reconcile.
	begin   func(func(context.Context)) (cancel func())
	enqueue func(types.NamespacedName)
}

type delivery struct {
	version  string
	cancel   func()
	accepted bool
	failure  error
}

// start is the controller's source for the outcomes of tries. It is called before any reconcile.
func (d *deliveries) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.running = map[types.NamespacedName]*delivery{}
	d.enqueue = func(key types.NamespacedName) { queue.Add(reconcile.Request{NamespacedName: key}) }
	d.begin = func(run func(context.Context)) func() {
		ctx, cancel := context.WithCancel(ctx)
		go run(ctx)
		return cancel
	}
	return nil
}

// ensure has try called until it succeeds, and says how that stands. Another version takes the place of the one before.
func (d *deliveries) ensure(key types.NamespacedName, version string, try func(context.Context) error) (accepted bool, failure error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if current := d.running[key]; current != nil && current.version == version {
		return current.accepted, current.failure
	} else if current != nil {
		current.cancel()
	}
	next := &delivery{version: version}
	d.running[key], next.cancel = next, d.begin(func(ctx context.Context) {
		for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
			err := try(ctx)
			d.mu.Lock()
			next.accepted, next.failure = err == nil, err
			d.mu.Unlock()
			if d.enqueue(key); err == nil {
				return
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(wait.Jitter(pause, jitter)):
			}
		}
	})
	return false, nil
}

func (d *deliveries) stop(key types.NamespacedName) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if current := d.running[key]; current != nil {
		current.cancel()
		delete(d.running, key)
	}
}
