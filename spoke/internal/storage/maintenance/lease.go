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
	errLapsed = errors.New("the lease ran out, so deleting has stopped: check the cluster's link to the hub")
)

// permit returns the hub's pins while the lease is fresh. Ask it before every deletion.
type permit func() ([]lifeboatv1.Pin, error)

// work is what a chore does under a lease.
type work func(context.Context, permit) error

// lease is the keeper's half of the lease on one bucket. It asks with a nonce,
// and counts a grant from when it made that nonce. So an order that arrives late,
// or twice, extends nothing, and no clock has to agree with the hub's.
type lease struct {
	// announce has the request sent to the hub.
	announce func()
	ordered  chan struct{}

	mu      sync.Mutex
	order   lifeboatv1.KeeperOrder
	pins    []lifeboatv1.Pin
	request string
	asked   map[string]time.Time
}

func newLease(announce func()) *lease {
	return &lease{announce: announce, ordered: make(chan struct{}, 1), asked: map[string]time.Time{}}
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

// left says for how long deletions may begin. The last quarter of a lease is for
// those in flight to land.
func (l *lease) left() (time.Duration, []lifeboatv1.Pin) {
	l.mu.Lock()
	defer l.mu.Unlock()
	made, granted := l.asked[l.order.Lease]
	if !granted {
		return 0, nil
	}
	// The monotonic clock stands still while a machine is suspended, and the wall clock can be set back.
	return l.order.LeaseDuration.Duration*3/4 - max(time.Since(made), time.Since(made.Round(0))), l.pins
}

func (l *lease) permit() ([]lifeboatv1.Pin, error) {
	if left, pins := l.left(); left > 0 {
		return pins, nil
	}
	return nil, errLapsed
}

func (l *lease) ask() {
	l.mu.Lock()
	maps.DeleteFunc(l.asked, func(_ string, made time.Time) bool { return time.Since(made) > l.order.LeaseDuration.Duration })
	l.request = rand.Text()
	l.asked[l.request] = time.Now()
	l.mu.Unlock()
	l.announce()
}

func (l *lease) giveUp() {
	l.mu.Lock()
	l.request = ""
	clear(l.asked)
	l.mu.Unlock()
	l.announce()
}

// hold gets a lease and renews it for as long as do runs. It ends do's context
// as soon as the lease is no longer fresh.
func (l *lease) hold(ctx context.Context, do work) error {
	order, _ := l.state()
	duration := max(order.LeaseDuration.Duration, time.Second)
	renewal := time.NewTicker(duration / 4)
	defer renewal.Stop()
	defer l.giveUp()
	l.ask()

	// The hub may first have to outwait a predecessor, and looks again at each heartbeat.
	if err := l.await(ctx, renewal.C, 2*(duration+lifeboatv1.HeartbeatInterval)); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- do(ctx, l.permit) }()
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
		return errLapsed
	}
	return nil
}

func (l *lease) await(ctx context.Context, renewal <-chan time.Time, patience time.Duration) error {
	timeout := time.After(patience)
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
