package primary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	objectarchive "github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// Unsaved looks for a former primary's objects in its final and salvaged points, and stops reading once it has found them all.
// A store that fails matters only if the others hold none of the objects.
func Unsaved(scope *job.Scope, group *dr.VolumeReplicationGroup) workload.Unsaved {
	return func(ctx context.Context, objects sets.Set[types.UID]) (sets.Set[types.UID], error) {
		unsaved := objects.Clone()
		var failure error
		unended := group.Spec.Order.Live.Epoch
		if group.Spec.Order.Saved != nil {
			unended = dr.Epoch{} // A rollback's saved point is the last of the epoch that is still live.
		}
		for _, store := range group.LocalFirst() {
			if unsaved.Len() > 0 {
				failure = cmp.Or(failure, dropSavedIn(ctx, scope, store, unended, unsaved))
			}
		}
		if failure != nil && unsaved.Len() == objects.Len() {
			return nil, fmt.Errorf("no store in reach shows that they are saved, so fix the store or delete them yourself: %w", failure)
		}
		return unsaved, nil
	}
}

func dropSavedIn(ctx context.Context, scope *job.Scope, store string, live dr.Epoch, unsaved sets.Set[types.UID]) error {
	var listing recoverypoint.Listing
	if err := scope.CallStore(ctx, store, func(ctx context.Context, in objectstore.Store) (err error) {
		listing, err = recoverypoint.ListNamespace(ctx, in, scope.Prefix.Namespace)
		return err
	}); err != nil {
		return err
	}
	for _, id := range lastPoints(listing.Points[scope.Prefix], live) {
		saved, err := objectsOf(ctx, scope, store, id)
		if err != nil && !errors.Is(err, recoverypoint.ErrNone) && !errors.Is(err, repository.ErrDamaged) {
			return err
		}
		if unsaved.Delete(saved...); unsaved.Len() == 0 {
			break
		}
	}
	return nil
}

// lastPoints returns the salvaged points and the last of each epoch that has ended, newest first.
func lastPoints(ids []dr.PointID, live dr.Epoch) (last []dr.PointID) {
	seen := sets.New(live)
	for _, id := range slices.SortedFunc(slices.Values(ids), recoverypoint.Compare) {
		if epoch := id.Epoch(); epoch.ID == recoverypoint.SalvagedEpochID || !seen.Has(epoch) {
			seen.Insert(epoch)
			last = append(last, id)
		}
	}
	return last
}

// objectsOf returns nothing of an archive that is not whole, since that could not be restored.
func objectsOf(ctx context.Context, scope *job.Scope, store string, id dr.PointID) (saved []types.UID, _ error) {
	point, err := scope.Prefix.Find(ctx, scope.Stores, recoverypoint.Query{Stores: []string{store}, Only: id})
	if err != nil || point.Objects == nil {
		return nil, err
	}
	err = scope.InRepository(ctx, store, point.Objects.Data.Repository, func(r *repository.Repository) error {
		stream, err := r.ReadStream(ctx, point.Objects.Data)
		if err != nil {
			return err
		}
		_, err = objectarchive.Walk(stream, func(_ int, header objectarchive.Header, _ []byte) { saved = append(saved, header.UID) })
		return cmp.Or(err, stream.Close())
	})
	if err != nil {
		return nil, err
	}
	return saved, nil
}
