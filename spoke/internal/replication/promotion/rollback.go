package promotion

import (
	"context"
	"errors"
	"fmt"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/primary"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/standby"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// RollbackCheck finds out, while the application runs, whether a rollback's point can be restored.
type RollbackCheck struct {
	Scope *job.Scope

	// attempt is the ID of the rollback that check is about.
	attempt string
	check   job.Job[*recoverypoint.Record]
}

// Observe returns the state of the check for the rollback in the order, if there is one.
func (c *RollbackCheck) Observe(order dr.Order) decide.Rollback {
	if order.Rollback == nil {
		return decide.Rollback{}
	}
	if order.Rollback.ID != c.attempt {
		c.attempt, c.check = order.Rollback.ID, job.Job[*recoverypoint.Record]{}
	}
	state := c.check.Observe()
	return decide.Rollback{JobState: state, Point: c.check.Value}
}

// Ensure starts the check, unless it runs or is done.
func (c *RollbackCheck) Ensure(group *dr.VolumeReplicationGroup) {
	scope := c.Scope
	group = group.DeepCopy()
	c.check.Ensure(scope, func(ctx context.Context) (*recoverypoint.Record, error) {
		point, err := findWhole(ctx, scope, group.LocalFirst(), group.Spec.Order.Rollback.Point)
		if err != nil {
			return nil, err
		}
		if point.Objects != nil && group.Spec.KubeObjectProtection != nil {
			if err := primary.CheckObjects(ctx, scope, group); err != nil {
				return nil, conditions.StalledError(dr.ReasonObjectsFailed, fmt.Errorf("the application's present objects could not be saved: %w", err))
			}
			if err := standby.CheckInPlace(ctx, scope, group, point); err != nil {
				return nil, err
			}
		}
		return point.Record, nil
	})
}

// findWhole returns the point from the first store that has all its data.
func findWhole(ctx context.Context, scope *job.Scope, stores []string, id dr.PointID) (recoverypoint.Found, error) {
	var damaged, unreached error
	for _, store := range stores {
		found, err := scope.Prefix.Find(ctx, scope.Stores, recoverypoint.Query{Stores: []string{store}, Only: id})
		if err == nil {
			err = checkData(ctx, scope, found)
		}
		switch {
		case err == nil || errors.Is(err, version.ErrNewer):
			return found, err
		case errors.Is(err, repository.ErrDamaged):
			damaged = fmt.Errorf("store %s: %w", store, err)
		case !errors.Is(err, recoverypoint.ErrNone):
			unreached = err
		}
	}
	switch {
	case unreached != nil:
		return recoverypoint.Found{}, job.StoreError(fmt.Errorf("no store in reach has all of recovery point %s: check the BackupBuckets (%w)", id, unreached))
	case damaged != nil:
		return recoverypoint.Found{}, fmt.Errorf("no store has all the data of recovery point %s: name another (%w)", id, damaged)
	default:
		return recoverypoint.Found{}, conditions.StalledError(dr.ReasonNoRecoveryPoint, fmt.Errorf("no store has recovery point %s: name one that status.recoveryPoints lists", id))
	}
}

// checkData looks for every pack that a restore would read. It reads no file data.
func checkData(ctx context.Context, scope *job.Scope, point recoverypoint.Found) error {
	for namespace, data := range scope.Prefix.Snapshots(point.Record) {
		// A volume's repository is in the volume's own namespace.
		in := *scope
		in.Prefix.Namespace = namespace
		if err := in.InRepository(ctx, point.Store, data.Repository, func(r *repository.Repository) error {
			held, err := r.HoldsSnapshot(ctx, *data)
			if err == nil && !held {
				return repository.ErrDamaged
			}
			return err
		}); err != nil {
			return err
		}
	}
	return nil
}
