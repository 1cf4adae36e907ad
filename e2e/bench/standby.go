package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

const (
	// warmRuns is few, since each ships a gibibyte to two stores.
	warmRuns = 3
	maxRatio = 1.5
	bulkFile = "bulk"
)

// timeWarmFailovers compares the failover of a caught-up gibibyte with that of a mebibyte.
func (b *bench) timeWarmFailovers(ctx context.Context, fleet *app.Fleet) error {
	small := series{name: "failover of 1 MiB", medianLimit: 3 * time.Second, slowestLimit: 3 * time.Second}
	large := series{name: "failover of 1 GiB", medianLimit: 3 * time.Second, slowestLimit: 3 * time.Second}
	for run := range warmRuns {
		for _, of := range []struct {
			series *series
			size   int64
		}{{&small, 1 << 20}, {&large, 1 << 30}} {
			a := fleet.New(fmt.Sprintf("warm-%d-%d", run, of.size))
			a.StorageClass = "late"
			took, err := warmFailover(ctx, a, of.size)
			if err != nil {
				return err
			}
			of.series.times = append(of.series.times, took)
		}
	}
	fmt.Printf("Time until the decision names the caught-up standby, with east dead, over %d runs:\n", warmRuns)
	b.record(append(small.figures(), large.figures()...)...)
	b.record(figure{"failover of 1 GiB, against 1 MiB", float64(large.median()) / float64(small.median()), maxRatio, times})
	return nil
}

func warmFailover(ctx context.Context, a *app.App, size int64) (time.Duration, error) {
	s := subject{App: a}
	if err := s.deploy(ctx); err != nil {
		return 0, err
	}
	written, err := bulkSum(ctx, a, lab.East, func(path string) (io.Reader, io.Closer, error) {
		file, err := os.Create(path)
		return io.TeeReader(io.LimitReader(rand.Reader, size), file), file, err
	})
	if err != nil {
		return 0, err
	}
	if _, err := a.Await(ctx, app.SyncedAfter(time.Now())); err != nil {
		return 0, err
	}
	if err := a.Lab.Kill(lab.East); err != nil {
		return 0, err
	}
	if err := awaitCaughtUp(ctx, a); err != nil {
		return 0, err
	}
	edited := time.Now()
	if err := errors.Join(a.Failover(ctx, lab.West), a.AwaitDecision(ctx, lab.West)); err != nil {
		return 0, err
	}
	took := time.Since(edited)
	arrived, err := bulkSum(ctx, a, lab.West, func(path string) (io.Reader, io.Closer, error) {
		file, err := os.Open(path)
		return file, file, err
	})
	if err == nil && arrived != written {
		err = errors.New("the file on west differs from the one on east")
	}
	if err != nil {
		return 0, err
	}
	// Its syncs must not run beside the next measurement.
	return took, errors.Join(a.Lab.Start(ctx, lab.East), a.Unprotect(ctx), a.AwaitUnprotected(ctx))
}

func awaitCaughtUp(ctx context.Context, a *app.App) error {
	drpc, err := a.DRPC(ctx)
	if err != nil {
		return err
	}
	var groups dr.VolumeReplicationGroupList
	return app.Until(ctx, a.Client(lab.West), &groups, func() bool {
		return len(groups.Items) == 1 && groups.Items[0].Status.HeldPoint != nil &&
			!groups.Items[0].Status.HeldPoint.CaptureTime.Before(drpc.Status.LastGroupSyncTime)
	}, app.Named(a.Namespace, a.Name))
}

// bulkSum hashes what passes while the large file on a cluster is written or read.
func bulkSum(ctx context.Context, a *app.App, cluster string, open func(path string) (io.Reader, io.Closer, error)) (string, error) {
	dir, err := a.Volume(ctx, cluster)
	if err != nil {
		return "", err
	}
	content, file, err := open(filepath.Join(dir, bulkFile))
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return string(sum.Sum(nil)), errors.Join(err, file.Close())
}
