package backuprecord

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/envelope"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// maxSearched bounds the records that are read for a namespace which none of them holds.
const maxSearched = 256

// Previous returns the newest snapshots of PVCs, by their UIDs, for a backup that is about to be made. It goes back until it has seen
// each of that backup's namespaces in one of the same cluster and filter. With an error it returns what it has found until then.
func (l Location) Previous(ctx context.Context, next *Record) (map[types.UID]snapshot.Snapshot, error) {
	found, unseen := map[types.UID]snapshot.Snapshot{}, sets.New(next.Namespaces...)
	err := l.search(ctx, func(record *Record) bool {
		// A copy's snapshots can't tell which files are unchanged.
		if record.Objects == nil || len(record.Originals) > 0 {
			return false
		}
		for _, volume := range record.Volumes {
			if _, known := found[volume.UID]; !known && volume.Data != nil {
				found[volume.UID] = *volume.Data
			}
		}
		if record.sameSelection(next) {
			unseen.Delete(record.Namespaces...)
		}
		return len(unseen) == 0
	})
	return found, err
}

func (r *Record) sameSelection(other *Record) bool {
	return r.Cluster == other.Cluster && equality.Semantic.DeepEqual(r.Filter, other.Filter)
}

// search visits the records of the namespace that can be read, newest first. It ends with the batch in which visit has had enough.
func (l Location) search(ctx context.Context, visit func(*Record) (enough bool)) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	newestFirst, err := List(ctx, l.Store, l.Stored.Namespace)
	for batch := range slices.Chunk(newestFirst[:min(len(newestFirst), maxSearched)], readsAtOnce) {
		records := make([]*Record, len(batch))
		var reads errgroup.Group
		for i, stored := range batch {
			reads.Go(func() (err error) {
				records[i], err = Location{l.Store, stored}.Read(ctx)
				if errors.Is(err, objectstore.ErrNotFound) || errors.Is(err, envelope.ErrDamaged) || errors.Is(err, version.ErrNewer) {
					return nil
				}
				return err
			})
		}
		err = reads.Wait()
		enough := false
		for _, record := range records {
			enough = (record != nil && visit(record)) || enough
		}
		if err != nil || enough {
			break
		}
	}
	return err
}
