package vrg

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// observeNextPolicy finds the classes that this cluster would use under the next policy.
func (r *reconciler) observeNextPolicy(ctx context.Context, volumes volume.Observer, o decide.Observed) (next decide.NextPolicy, err error) {
	if o.Group.Spec.Next == nil {
		return next, nil
	}
	group := o.Group.DeepCopy()
	group.Spec.Async = group.Spec.Next.Async
	if next.MirrorClasses, err = volumes.MirrorClasses(ctx, group); err != nil {
		return next, err
	}
	selector, err := metav1.LabelSelectorAsSelector(&group.Spec.Async.VolumeSnapshotClassSelector)
	if err != nil {
		return next, err
	}
	byDriver := map[string]string{}
	for _, v := range o.Volumes.Volumes {
		if v.PV != nil && v.ByMover() && v.SnapshotClass != "" {
			byDriver[v.PV.Spec.CSI.Driver] = v.Name
		}
	}
	for driver, claim := range byDriver {
		if _, found := r.Movers.SnapshotClass(ctx, driver, selector); !found {
			next.Unsnapshotted = append(next.Unsnapshotted, claim)
		}
		if _, err := r.Movers.GroupClass(ctx, driver, &group.Spec.Async.VolumeGroupSnapshotClassSelector); err != nil {
			next.GroupClassFailure = err.Error()
		}
	}
	return next, nil
}
