package main

import (
	"context"
	"fmt"
	"time"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

// timeActions fails one application with one mirrored volume over, and relocates it back.
func (b *bench) timeActions(ctx context.Context, fleet *app.Fleet) error {
	s := subject{App: fleet.New("shop"), kill: b.kill}
	if err := s.deploy(ctx); err != nil {
		return err
	}
	failovers := series{name: "failover, from the edit", medianLimit: time.Second, slowestLimit: 3 * time.Second}
	relocations := series{name: "relocation, once the pods are gone", medianLimit: 2 * time.Second, slowestLimit: 3 * time.Second}
	for run := 1; run <= b.runs; run++ {
		failover, err := s.failover(ctx)
		if err != nil {
			return fmt.Errorf("failover %d: %w", run, err)
		}
		stopping, relocation, err := s.relocate(ctx)
		if err != nil {
			return fmt.Errorf("relocation %d: %w", run, err)
		}
		fmt.Printf("run %2d: failover %.3f s, relocation %.3f s (after %.3f s for the pods to go)\n",
			run, failover.Seconds(), relocation.Seconds(), stopping.Seconds())
		failovers.times, relocations.times = append(failovers.times, failover), append(relocations.times, relocation)
	}
	fmt.Printf("Time until the decision names the target with its volume promoted, over %d runs (east killed first: %t):\n", b.runs, b.kill)
	b.record(append(failovers.figures(), relocations.figures()...)...)
	return nil
}
