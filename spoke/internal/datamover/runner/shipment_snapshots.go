package runner

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// clones are by namespace.
type clones map[string]Snapshots

// freeze snapshots all namespaces together. It calls captured once all are cut, unless a volume is read live.
func (s Upload) freeze(ctx context.Context, runner *Runner, captured func()) (clones, error) {
	requests := map[string][]SnapshotRequest{}
	for _, volume := range s.Volumes {
		if volume.SnapshotClass != "" {
			namespace := volume.Claim.Namespace
			requests[namespace] = append(requests[namespace], SnapshotRequest{Claim: volume.Claim, Class: volume.SnapshotClass, RunAs: volume.RunAs})
		}
	}
	var (
		frozen = clones{}
		mutex  sync.Mutex
		cuts   atomic.Int64
	)
	live := slices.ContainsFunc(s.Volumes, func(volume Volume) bool { return volume.SnapshotClass == "" })
	freezing, together := errgroup.WithContext(ctx)
	for namespace, wanted := range requests {
		freezing.Go(func() error {
			made, err := runner.TakeSnapshots(together, s.Owner, wanted, func() {
				if cuts.Add(1) == int64(len(requests)) && !live {
					captured()
				}
			})
			if s.Series != nil {
				made.KeepUntil(s.Series)
			}
			mutex.Lock()
			defer mutex.Unlock()
			frozen[namespace] = made
			return err
		})
	}
	if err := freezing.Wait(); err != nil {
		frozen.release(ctx)
		return nil, err
	}
	return frozen, nil
}

func (c clones) release(ctx context.Context) {
	for _, frozen := range c {
		if err := frozen.Release(ctx); err != nil {
			log.FromContext(ctx).Error(err, "Removing snapshots")
		}
	}
}
