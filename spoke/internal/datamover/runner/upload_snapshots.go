package runner

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// snapshotSets holds the snapshots of each namespace.
type snapshotSets map[string]Snapshots

// takeSnapshots snapshots the volumes of all namespaces concurrently. It calls captured
// once all snapshots are taken, unless some volume is read live.
func (s Upload) takeSnapshots(ctx context.Context, runner *Runner, captured func()) (snapshotSets, error) {
	requests := map[string][]Volume{}
	for _, volume := range s.Volumes {
		if volume.SnapshotClass != "" {
			requests[volume.Claim.Namespace] = append(requests[volume.Claim.Namespace], volume)
		}
	}
	var (
		snapshots       = snapshotSets{}
		mutex           sync.Mutex
		namespacesTaken atomic.Int64
	)
	live := slices.ContainsFunc(s.Volumes, func(volume Volume) bool { return volume.SnapshotClass == "" })
	group, together := errgroup.WithContext(ctx)
	for namespace, wanted := range requests {
		group.Go(func() error {
			made, err := runner.TakeSnapshots(together, s.Owner, wanted, func() {
				if namespacesTaken.Add(1) == int64(len(requests)) && !live {
					captured()
				}
			})
			if err != nil {
				return err
			}
			if s.Series != nil {
				made.KeepUntil(s.Series)
			}
			mutex.Lock()
			defer mutex.Unlock()
			snapshots[namespace] = made
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		snapshots.release(ctx)
		return nil, err
	}
	return snapshots, nil
}

func (c snapshotSets) release(ctx context.Context) {
	for _, snapshots := range c {
		if err := snapshots.Release(ctx); err != nil {
			log.FromContext(ctx).Error(err, "Removing snapshots")
		}
	}
}
