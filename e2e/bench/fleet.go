package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const (
	smallFleet, largeFleet = 100, 1000

	smallFleetSeconds                  = 10
	largeFleetRatio                    = 12
	smallFleetMemory, largeFleetMemory = 100, 250
	crashSeconds                       = 20
)

// timeSmallFleet measures once, since other suites are held against its figure.
func (b *bench) timeSmallFleet() error {
	if b.quiet > 0 {
		return nil
	}
	return b.inLab(func(ctx context.Context, f *app.Fleet) error {
		h, err := b.protectBatch(ctx, f, smallFleet)
		if err != nil {
			return err
		}
		took, err := b.evacuate(ctx, h, smallFleetMemory)
		if err == nil {
			b.quiet = took
			b.record(figure{"100 applications failed over at once", took, smallFleetSeconds, seconds})
		}
		return err
	})
}

func (b *bench) timeLargeFleet() error {
	if err := b.timeSmallFleet(); err != nil {
		return err
	}
	return b.inLab(func(ctx context.Context, f *app.Fleet) error {
		h, err := b.protectBatch(ctx, f, largeFleet)
		if err != nil {
			return err
		}
		if err := b.countWritesAtRest(ctx, h); err != nil {
			return err
		}
		if err := b.timePlugin(ctx, h); err != nil {
			return err
		}
		took, err := b.evacuate(ctx, h, largeFleetMemory)
		if err == nil {
			b.record(figure{fmt.Sprintf("1,000 applications failed over at once (%.1f s), against 100", took), took / b.quiet, largeFleetRatio, times})
		}
		return err
	})
}

// evacuate loses east, times the failover, and records each process's peak memory over the lab's whole life.
func (b *bench) evacuate(ctx context.Context, h *batch, memoryLimit float64) (took float64, _ error) {
	n := len(h.apps)
	recordMemory := func(cluster, who string) error {
		peak, err := peakMemory(h.Fleet, cluster)
		if err == nil {
			b.record(figure{fmt.Sprintf("peak memory of %s with %d applications", who, n), peak, memoryLimit, mebibytes})
		}
		return err
	}
	if err := errors.Join(recordMemory(lab.East, "the source's agent"), h.loseEast(ctx)); err != nil {
		return 0, err
	}
	edited := time.Now()
	took, err := b.timeFailover(ctx, h, fmt.Sprint("failing over ", n))
	if err != nil {
		return 0, err
	}
	if err := h.await(ctx, n, app.IsFalse(dr.ConditionProtected, dr.ReasonWaitingForSync)); err != nil {
		return 0, err
	}
	fmt.Printf("  West reported that it serves them all after %.2f s.\n", time.Since(edited).Seconds())
	return took, errors.Join(b.explain(h.Fleet, edited, n), recordMemory(lab.West, "the target's agent"), recordMemory(lab.Hub, "the hub manager"))
}

// timeCrashedHub kills the hub manager as the first application arrives, and starts it again as a kubelet would.
func (b *bench) timeCrashedHub(ctx context.Context, f *app.Fleet) error {
	h, err := b.protectBatch(ctx, f, smallFleet)
	if err != nil {
		return err
	}
	if err := errors.Join(h.loseEast(ctx), h.askForFailover(ctx), h.await(ctx, 1, failedOver)); err != nil {
		return err
	}
	manager, killed := f.Lab.Process(lab.Hub, lab.Lifeboat), time.Now()
	if err := errors.Join(manager.Kill(), manager.Start()); err != nil {
		return err
	}
	finished, _, err := h.split(ctx, failedOver)
	if err != nil || finished == smallFleet {
		return errors.Join(err, errors.New("the hub manager was not killed in mid-failover"))
	}
	if err := h.await(ctx, smallFleet, failedOver); err != nil {
		return err
	}
	took := time.Since(killed)
	if err := h.verifyUsable(ctx); err != nil {
		return err
	}
	b.record(figure{fmt.Sprintf("from killing the hub manager, with %d of 100 to go, until all are usable", smallFleet-finished), took.Seconds(), crashSeconds, seconds})
	return nil
}
