package clusteragent

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

const (
	probeTimeout = 10 * time.Second
	// shortPause is the least time between probes. It doubles up to busyPause while the store is overloaded.
	shortPause = time.Second
	busyPause  = 8 * time.Second
	faultPause = 3 * time.Second
	// A working store is checked by a listing every checkPause, and gets a full probe, which writes, only after checksPerProbe of those.
	checkPause     = 15 * time.Second
	checksPerProbe = 20
	// jitter spreads out agents that would claim a new bucket at the same moment.
	jitter = 0.2
)

// prober probes one revision of one store, in a goroutine of its own.
type prober struct {
	cluster, name, revision string
	// store and stop are nil if the store could not be opened.
	store   objectstore.Store
	stop    context.CancelFunc
	outcome atomic.Pointer[lifeboatv1.StoreProbe]
	// create says to create a missing bucket, and worked that some probe has succeeded.
	create, worked atomic.Bool
	// rule describes a harmful lifecycle rule, and rulesShown is whether the store answered the last question about them.
	rule       string
	rulesShown bool
}

func (p *prober) follow(order lifeboatv1.StoreOrder) {
	p.create.Store(order.Keeper != nil && order.Keeper.Create)
}

func (p *prober) opened() bool { return p.stop != nil }

func (p *prober) close() {
	if p != nil && p.opened() {
		p.stop()
	}
}

// record stores an outcome and reports whether it has changed. During an outage it keeps
// the first message, so that a dead store causes no status writes.
func (p *prober) record(reason lifeboatv1.BucketReason, err error) bool {
	outcome := lifeboatv1.StoreProbe{Name: p.name, Revision: p.revision, Reason: reason}
	if err != nil {
		outcome.Message = err.Error()
	}
	previous := p.outcome.Load()
	if previous != nil && (*previous == outcome || (previous.Reason == reason && reason == lifeboatv1.BucketUnreachable)) {
		return false
	}
	p.outcome.Store(&outcome)
	return true
}

// run calls changed for each new outcome, and usable when that is a success.
func (p *prober) run(ctx context.Context, changed, usable func()) {
	for pause := shortPause; ; {
		err := timed(ctx, p.probe)
		if ctx.Err() != nil {
			return
		}
		reason, cause := objectstore.Reason(err), err
		if err == nil {
			if p.readRules(ctx); p.rule != "" {
				reason, cause = lifeboatv1.BucketLifecycleRule, errors.New(p.rule)
			}
		}
		if p.record(reason, cause) {
			log.FromContext(ctx).Info("Store probed", "store", p.name, "reason", reason, "cause", cause, "uploadsRelayed", p.store.RelaysUploads())
			changed()
			if reason.Readable() {
				usable()
			}
		}
		if pause = nextPause(pause, err); sleep(ctx, pause, nil) && err == nil {
			p.waitToProbe(ctx)
		}
	}
}

func nextPause(last time.Duration, outcome error) time.Duration {
	switch {
	case objectstore.Reason(outcome) == lifeboatv1.BucketCannotLock:
		return checkPause // Each try writes.
	case objectstore.Reason(outcome).IsFault():
		return faultPause
	case objectstore.Busy(outcome) && !errors.Is(outcome, context.DeadlineExceeded):
		// A probe that has timed out has waited already.
		return min(2*last, busyPause)
	}
	return shortPause
}

func (p *prober) probe(ctx context.Context) error {
	err := p.store.Probe(ctx, p.cluster)
	if objectstore.Reason(err) == lifeboatv1.BucketNotFound && p.create.Load() {
		if err = p.store.Create(ctx); err == nil {
			log.FromContext(ctx).Info("Bucket created", "store", p.name)
			err = p.store.Probe(ctx, p.cluster)
		}
	}
	if err == nil && p.store.IsVelero() {
		err = repository.CheckVeleroPassword(ctx, p.store)
	}
	if objectstore.Reason(err).Readable() {
		p.worked.Store(true)
	}
	return err
}

// readRules reports whether the harmful rule has changed. It stays as it was while the store does not answer.
func (p *prober) readRules(ctx context.Context) (changed bool) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	rule, err := p.store.HarmfulRule(ctx)
	if p.rulesShown = err == nil || objectstore.Transient(err); err != nil && !errors.Is(err, objectstore.ErrRulesHidden) {
		return false
	}
	changed, p.rule = rule != p.rule, rule
	return changed
}

// waitToProbe returns when a working store is due a probe, a call to it has failed, or its lifecycle rules have changed.
func (p *prober) waitToProbe(ctx context.Context) {
	for range checksPerProbe {
		if !sleep(ctx, checkPause, p.store.Failed()) || timed(ctx, p.store.Check) != nil || (p.rulesShown && p.readRules(ctx)) {
			return
		}
	}
}

func timed(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return try(ctx)
}

// sleep reports whether it slept to the end.
func sleep(ctx context.Context, pause time.Duration, early <-chan struct{}) bool {
	select {
	case <-ctx.Done():
		return false
	case <-early:
		return false
	case <-time.After(wait.Jitter(pause, jitter)):
		return true
	}
}
