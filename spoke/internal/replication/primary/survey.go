package primary

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Survey asks each store for earlier points under the application's name, until it has answered.
type Survey struct {
	scope  *job.Scope
	stores map[string]*job.Job[recoverypoint.Lineage]
}

// NewSurvey returns the Survey of one order.
func NewSurvey(scope *job.Scope) *Survey {
	return &Survey{scope: scope, stores: map[string]*job.Job[recoverypoint.Lineage]{}}
}

// Observe returns the answers so far, by store.
func (s *Survey) Observe() map[string]decide.StoreSurvey {
	answers := map[string]decide.StoreSurvey{}
	for name, asking := range s.stores {
		state := asking.Observe()
		answers[name] = decide.StoreSurvey{JobState: state, Newest: asking.Value}
	}
	return answers
}

// Ensure asks the stores that have not answered.
func (s *Survey) Ensure(stores []string) {
	for _, name := range stores {
		if s.stores[name] == nil {
			s.stores[name] = &job.Job[recoverypoint.Lineage]{}
		}
		s.stores[name].Ensure(s.scope, func(ctx context.Context) (newest recoverypoint.Lineage, err error) {
			err = s.scope.CallStore(ctx, name, func(ctx context.Context, in objectstore.Store) (err error) {
				newest, err = s.scope.Prefix.NewestLineage(ctx, in)
				return err
			})
			return newest, err
		})
	}
}

// CheckVolumes fails if the stores have, or may have, a point with volumes for a primary that has none.
func CheckVolumes(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup) error {
	order, stores := group.Spec.Order, group.Spec.S3Profiles
	found, err := scope.Prefix.Find(ctx, scope.Stores, recoverypoint.Query{Stores: stores, Live: *order.Live})
	// A cluster that was built anew may have a new store too, so its own proves nothing.
	answeredOffSite := func(name string) bool {
		return !slices.Contains(found.Unreached, name) && (name != order.LocalStore || len(stores) == 1)
	}
	switch {
	case err == nil && len(found.Volumes) > 0:
		return conditions.StalledError(dr.ReasonPointsExist, fmt.Errorf("store %s has a recovery point of %s, but this cluster has none of its volumes, "+
			"so nothing here is protected: fail over to get the data back. To go on without it, delete the DRPlacementControl and create it again",
			found.Store, found.CaptureTime.UTC().Format(time.RFC3339)))
	case errors.Is(err, version.ErrNewer) || (err != nil && !slices.ContainsFunc(stores, answeredOffSite)):
		return job.StoreError(err)
	default:
		return nil
	}
}
