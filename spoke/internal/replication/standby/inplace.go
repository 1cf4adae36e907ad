package standby

import (
	"cmp"
	"context"
	"errors"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/tenant"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/target"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// CheckInPlace is a standby's check of a point's objects, for the cluster on which the application runs.
func CheckInPlace(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup, point recoverypoint.Found) error {
	lack, err := (&Checker{Scope: scope, Live: scope.Stopper.Live}).checkInPlace(ctx, group, point)
	switch {
	case tenant.Refused(err):
		return conditions.StalledError(dr.ReasonNotGranted, err)
	case err != nil:
		return conditions.StalledError(dr.ReasonObjectsFailed, err)
	case !lack.IsZero():
		return conditions.StalledError(lack.Reason, errors.New(lack.Message))
	default:
		return nil
	}
}

func (c *Checker) checkInPlace(ctx context.Context, group *dr.VolumeReplicationGroup, point recoverypoint.Found) (conditions.Condition, error) {
	identity := c.Scope.Identity(group)
	if err := identity.Check(ctx, tenant.ToApply(group.Spec.Overrides)...); err != nil {
		return conditions.Condition{}, err
	}
	read, err := c.readPoint(ctx, group, point)
	if err != nil {
		return conditions.Condition{}, err
	}
	needs := target.Point{Objects: read.Objects}
	needs.SiteLocal = point.Objects.SiteLocal
	for _, v := range point.Volumes {
		needs.Volumes = append(needs.Volumes, target.Volume{Claim: v.Claim, Reserved: true})
	}
	cluster, err := c.readCluster(ctx, group.Namespaces(), needs.Objects)
	if err != nil {
		return conditions.Condition{}, err
	}
	// The running application takes up the room that the point would get.
	needs.Quotas, cluster.Quotas = nil, nil
	if lack := cmp.Or(read.fault, target.Check(needs, cluster)); !lack.IsZero() {
		return lack, nil
	}
	return conditions.Condition{}, c.Scope.Objects.As(identity).Review(ctx, needs.Guarded)
}
