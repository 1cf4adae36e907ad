// Package promotion finds the recovery point from which this cluster takes over, and restores its objects.
package promotion

import (
	"context"
	"errors"
	"io"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/standby"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Base is the point that a promotion starts from.
type Base struct {
	Scope *job.Scope

	search job.Job[recoverypoint.Found]
	verify job.Task
	// verifying is the copy that verify is about.
	verifying recoverypoint.Copy
}

// Observe returns the point once it is found, the state of the search, and that of the check of its objects.
func (b *Base) Observe() (found recoverypoint.Found, search, verify decide.JobState) {
	if search = b.search.Observe(); !search.Done {
		return found, search, verify
	}
	if found = b.search.Value; found.Copy() != b.verifying {
		b.verify, b.verifying = job.Task{}, found.Copy()
	}
	return found, search, b.verify.Observe()
}

// Offered is the point that the last search would have taken with a person's consent. Call it after Observe.
func (b *Base) Offered() dr.PointID {
	if b.search.Value.Record == nil {
		return ""
	}
	return b.search.Value.ID
}

// Search asks the stores for the point, and again while they have none.
func (b *Base) Search(search decide.Search) {
	b.search.Ensure(b.Scope, func(ctx context.Context) (recoverypoint.Found, error) {
		return search.Run(func(query recoverypoint.Query) (recoverypoint.Found, error) {
			return b.Scope.Prefix.Find(ctx, b.Scope.Stores, query)
		})
	})
}

// Drop forgets the point, so that the next Search begins anew.
func (b *Base) Drop() {
	if b.search.Reset(); b.verify.Observe().Failure.Reason == string(dr.ReasonDataDamaged) {
		b.verify.Reset()
	}
}

// VerifyObjects makes sure that the objects of the point that was found can be read once its epoch is live.
func (b *Base) VerifyObjects(group *dr.VolumeReplicationGroup) {
	found := b.search.Value
	b.verify.Ensure(b.Scope, func(ctx context.Context) error {
		if found.Archive != nil {
			return saveObjects(ctx, b.Scope, group, found)
		}
		// A workload that lacks storage must not keep the others from starting. Its restore names it.
		if err := standby.VerifyObjects(ctx, b.Scope, found, io.Discard); !errors.Is(err, pvc.ErrNoStorage) {
			return err
		}
		return nil
	})
}
