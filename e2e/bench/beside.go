package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

const disturbedRatio = 1.5

// disturbance is something that goes on beside a failover.
type disturbance interface {
	// prepare runs while both sites are alive, and begin just before the edits.
	prepare(context.Context, *app.Fleet) error
	begin(context.Context) error
	// verify fails unless the disturbance has lasted for the whole failover.
	verify(context.Context) error
	close() error
}

// timeBeside holds the small fleet's failover beside a disturbance against the quiet one.
func (b *bench) timeBeside(what string, d disturbance, hubFlags ...string) error {
	if err := b.timeSmallFleet(); err != nil {
		return err
	}
	return b.inLab(func(ctx context.Context, f *app.Fleet) (err error) {
		defer func() { err = errors.Join(err, d.close()) }()
		h, err := b.gather(ctx, f, smallFleet)
		if err != nil {
			return err
		}
		if err := d.prepare(ctx, f); err != nil {
			return err
		}
		if err := errors.Join(h.loseEast(ctx), d.begin(ctx)); err != nil {
			return err
		}
		edited := time.Now()
		took, err := b.timeFailover(ctx, h, "failing over beside "+what)
		if err := errors.Join(err, d.verify(ctx), b.explain(f, edited, smallFleet)); err != nil {
			return err
		}
		b.record(figure{fmt.Sprintf("100 beside %s (%.1f s), against the quiet figure", what, took), took / b.quiet, disturbedRatio, times})
		return nil
	}, hubFlags...)
}
