package maintenance

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// namespacesAtOnce hides a distant store's latency.
const namespacesAtOnce = 8

// expiry is the records of one shelf that no history keeps.
type expiry struct {
	shelf   recoverypoint.Prefix
	records []Record
}

// planRetention picks the records before the lease is asked for. So a point that
// a failover finds newest after the hub sent its pins is never among them.
func (s *shelves) planRetention(ctx context.Context, order lifeboatv1.KeeperOrder) (work, error) {
	namespaces, err := s.namespaces(ctx)
	if err != nil {
		return nil, err
	}
	expiries := make([][]expiry, len(namespaces))
	err = each(ctx, len(namespaces), func(i int) (err error) {
		expiries[i], err = namespaces[i].expired(ctx)
		return err
	})
	planned := idsOf(slices.Concat(expiries...))
	// Points that the hub pinned last time are no reason to ask it again at every pass.
	if len(planned) == 0 || (s.pinned.IsSuperset(planned) && time.Since(s.pruned) < order.MaintenanceInterval.Duration) {
		return nil, err
	}
	return func(ctx context.Context, may permit) error {
		err := each(ctx, len(namespaces), func(i int) (failure error) {
			for _, due := range expiries[i] {
				failure = cmp.Or(failure, namespaces[i].expire(ctx, may, due))
			}
			return failure
		})
		if err == nil {
			// Whichever of them the next listing shows was pinned.
			s.pinned, s.pruned = planned, time.Now()
		}
		return err
	}, err
}

// recordID names a record within a store.
type recordID struct {
	shelf recoverypoint.Prefix
	id    dr.PointID
}

func idsOf(expiries []expiry) sets.Set[recordID] {
	ids := sets.New[recordID]()
	for _, due := range expiries {
		for _, record := range due.records {
			ids.Insert(recordID{due.shelf, record.ID})
		}
	}
	return ids
}

// each does all the pieces that it can, and returns the failure of the first.
func each(ctx context.Context, pieces int, do func(piece int) error) error {
	failures := make([]error, pieces)
	workqueue.ParallelizeUntil(ctx, namespacesAtOnce, pieces, func(piece int) { failures[piece] = do(piece) })
	return cmp.Or(cmp.Or(failures...), ctx.Err())
}

func (n *namespace) expired(ctx context.Context) ([]expiry, error) {
	whole, err := n.read(ctx)
	var expiries []expiry
	for _, shelf := range inOrder(whole) {
		if records := Expired(whole[shelf]); len(records) > 0 {
			expiries = append(expiries, expiry{shelf, records})
		}
	}
	return expiries, err
}

// recordsAtOnce is how many records go on one look at the lease and the pins.
const recordsAtOnce = 1000

func (n *namespace) expire(ctx context.Context, may permit, due expiry) error {
	for batch := range slices.Chunk(due.records, recordsAtOnce) {
		pins, err := may()
		if err == nil {
			err = n.delete(ctx, due.shelf, Unpinned(batch, due.shelf.Lineage, pins))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (n *namespace) delete(ctx context.Context, shelf recoverypoint.Prefix, records []Record) error {
	ids := make([]dr.PointID, len(records))
	for i, record := range records {
		ids[i] = record.ID
		// If the record outlives a failed deletion, the sweep finds it and spares these.
		for _, data := range record.Data {
			n.released[data.Manifest] = release{at: time.Now(), foreign: recoverypoint.OwningNamespace(data.Source) != ""}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return shelf.Delete(ctx, n.store, ids...)
}
