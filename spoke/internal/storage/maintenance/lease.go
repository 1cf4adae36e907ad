package maintenance

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"sync"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

var (
	errNoLease = errors.New("the hub has granted no lease, so nothing is deleted: check the cluster's link to the hub, " +
		"and that no other BackupBucket names the same bucket")
	errLeaseExpired = errors.New("the lease ran out, so deleting has stopped: check the cluster's link to the hub")
)

// checkLease fails if the lease has run out, and otherwise returns the hub's pins. Call it before every deletion.
type checkLease func() ([]lifeboatv1.Pin, error)

// work is what a chore does under a lease.
type work func(context.Context, checkLease) error

// lease is the keeper's side of the lease on one bucket. The keeper sends a nonce, and measures the lease from when it created that
// nonce. So a reply that arrives late or twice extends nothing, and no clock has to agree with the hub's.
type lease struct {
	// notify triggers a status update, which carries the request to the hub.
	notify  func()
	ordered chan struct{}

	mu      sync.Mutex
	order   lifeboatv1.KeeperOrder
	pins    []lifeboatv1.Pin
	request string
	asked   map[string]time.Time
}

func newLease(notify func()) *lease {
	return &lease{notify: notify, ordered: make(chan struct{}, 1), asked: map[string]time.Time{}}
}

func (l *lease) follow(order lifeboatv1.KeeperOrder, pins []lifeboatv1.Pin) {
	l.mu.Lock()
	l.order, l.pins = order, pins
	l.mu.Unlock()
	select {
	case l.ordered <- struct{}{}:
	default:
	}
}

// state returns the hub's order and the request that it should answer.
func (l *lease) state() (order lifeboatv1.KeeperOrder, request string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.order, l.request
}

// left returns for how much longer deletions may begin. The last quarter of a lease is reserved for those in flight to finish.
func (l *lease) left() (time.Duration, []lifeboatv1.Pin) {
	l.mu.Lock()
	defer l.mu.Unlock()
	made, granted := l.asked[l.order.Lease]
	if !granted {
		return 0, nil
	}
	// Use both clocks: the monotonic one stops while a machine is suspended, and the wall clock can be set back.
	return l.order.LeaseDuration.Duration*3/4 - max(time.Since(made), time.Since(made.Round(0))), l.pins
}

func (l *lease) checkLease() ([]lifeboatv1.Pin, error) {
	if left, pins := l.left(); left > 0 {
		return pins, nil
	}
	return nil, errLeaseExpired
}

func (l *lease) ask() {
	l.mu.Lock()
	maps.DeleteFunc(l.asked, func(_ string, made time.Time) bool { return time.Since(made) > l.order.LeaseDuration.Duration })
	l.request = rand.Text()
	l.asked[l.request] = time.Now()
	l.mu.Unlock()
	l.notify()
}

func (l *lease) drop() {
	l.mu.Lock()
	l.request = ""
	clear(l.asked)
	l.mu.Unlock()
	l.notify()
}

// hold acquires the lease and renews it for as long as do runs. It cancels do's context as soon as the lease runs out.
func (l *lease) hold(ctx context.Context, do work) error {
	order, _ := l.state()
	duration := max(order.LeaseDuration.Duration, time.Second)
	renewal := time.NewTicker(duration / 4)
	defer renewal.Stop()
	defer l.drop()
	l.ask()

	// The hub may first have to wait for the previous keeper's lease to expire, and checks that at each heartbeat.
	if err := l.await(ctx, renewal.C, 2*(duration+lifeboatv1.HeartbeatInterval)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- do(ctx, l.checkLease) }()
	for left, _ := l.left(); left > 0; left, _ = l.left() {
		select {
		case err := <-done:
			return err
		case <-renewal.C:
			l.ask()
		case <-l.ordered:
		case <-time.After(left):
		}
	}
	cancel()
	if <-done != nil {
		return errLeaseExpired
	}
	return nil
}

func (l *lease) await(ctx context.Context, renewal <-chan time.Time, limit time.Duration) error {
	timeout := time.After(limit)
	for left, _ := l.left(); left <= 0; left, _ = l.left() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout:
			return errNoLease
		case <-renewal:
			l.ask()
		case <-l.ordered:
		}
	}
	return nil
}
