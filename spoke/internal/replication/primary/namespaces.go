package primary

import (
	"context"
	"errors"
	"fmt"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// CheckNamespaces lets a namespace without a state be protected only before the first point. After that
// it was deleted and made anew, and a point of it would push out those that hold the application.
func CheckNamespaces(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup, annotation string) error {
	live := group.Spec.Order.Live
	remade := fmt.Errorf("it was made anew since the last recovery point, which stays as it is: fail over to get it back, "+
		"or annotate each namespace with %s=%s to protect what it holds now", annotation, workload.Serving)
	if live.BasePoint != "" || group.Status.LastGroupSync != nil {
		return remade
	}
	var failures []error
	for _, name := range group.Spec.S3Profiles {
		var points []dr.PointID
		if err := scope.CallStore(ctx, name, func(ctx context.Context, in objectstore.Store) (err error) {
			points, err = scope.Prefix.List(ctx, in, live.Epoch)
			return err
		}); err != nil {
			failures = append(failures, err)
		} else if len(points) > 0 {
			return remade
		}
	}
	if len(failures) == len(group.Spec.S3Profiles) {
		return errors.Join(failures...)
	}
	return nil
}
