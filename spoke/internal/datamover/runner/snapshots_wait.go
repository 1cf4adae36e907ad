package runner

import (
	"context"
	"fmt"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
)

// snapshotErrorTimeout is how long a VolumeSnapshot may show an error before it counts as failed.
const snapshotErrorTimeout = 30 * time.Second

func isReady(status snapshotv1.VolumeSnapshotStatus) bool { return ptr.Deref(status.ReadyToUse, false) }

func isTaken(status snapshotv1.VolumeSnapshotStatus) bool {
	return status.CreationTime != nil || isReady(status)
}

// awaitSnapshots waits until all VolumeSnapshots have reached a state, and updates their status in sources. The
// snapshot controller retries after an error, so only an error that persists counts.
func (r *Runner) awaitSnapshots(ctx context.Context, sources []*source, reached func(snapshotv1.VolumeSnapshotStatus) bool, deadline time.Time) error {
	lastHealthy := time.Now()
	return r.notifier.await(ctx, sources[0].Claim.Namespace, func() (bool, error) {
		var late, failing error
		for _, s := range sources {
			claim, snapshot, current := s.Claim.Name, s.snapshot, snapshotv1.VolumeSnapshot{}
			switch err := r.get(ctx, client.ObjectKeyFromObject(snapshot), &current); {
			case apierrors.IsNotFound(err), current.DeletionTimestamp != nil:
				return false, fmt.Errorf("the snapshot of PVC %s was deleted before it was used", claim)
			case err != nil:
				return false, err
			}
			snapshot.Status = current.Status
			status := ptr.Deref(current.Status, snapshotv1.VolumeSnapshotStatus{})
			if reached(status) {
				continue
			}
			late = fmt.Errorf("PVC %s was not snapshotted within %s: check that the snapshot controller and the CSI driver run", claim, r.options.StartTimeout)
			if status.Error != nil {
				failing = fmt.Errorf("PVC %s: %s: check its VolumeSnapshotClass and CSI driver", claim, broker.Printable(ptr.Deref(status.Error.Message, "")))
			}
		}
		if failing == nil {
			lastHealthy = time.Now()
		} else if time.Since(lastHealthy) > snapshotErrorTimeout {
			return false, failing
		}
		if !deadline.IsZero() && time.Now().After(deadline) {
			return true, late
		}
		return late == nil, nil
	})
}
