package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// callTimeout bounds one read, listing or deletion.
const callTimeout = 2 * time.Minute

// recordCache caches a store's records. They never change, so each is read once.
type recordCache struct {
	store       objectstore.Store
	byNamespace map[string]*namespace
	// pruned is when retention last finished, and pinned includes all the records that it had to leave.
	pruned time.Time
	pinned sets.Set[recordID]
}

// namespace is what is known of one namespace. One goroutine uses it at a time.
type namespace struct {
	name  string
	store objectstore.Store
	known map[recoverypoint.Prefix]map[dr.PointID]Record
	// released are the manifests of the snapshots whose records were deleted since the last sweep.
	released map[string]release
}

type release struct {
	at time.Time
	// foreign means that the snapshot is in another namespace's repository.
	foreign bool
}

// namespaces lists the store's namespaces, in order.
func (s *recordCache) namespaces(ctx context.Context) ([]*namespace, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// If the bucket belonged to another key, every record would look damaged.
	if err := s.store.Check(ctx); err != nil {
		return nil, err
	}
	names, err := recoverypoint.Namespaces(ctx, s.store)
	if err != nil {
		return nil, err
	}
	listed, byName := make([]*namespace, len(names)), map[string]*namespace{}
	for i, name := range names {
		listed[i] = cmp.Or(s.byNamespace[name], &namespace{name: name, store: s.store, released: map[string]release{}})
		byName[name] = listed[i]
	}
	s.byNamespace = byName
	return listed, nil
}

// read lists the namespace again, and returns the prefixes of which it could read every
// record. The result is complete only if there is no error.
func (n *namespace) read(ctx context.Context) (map[recoverypoint.Prefix][]Record, error) {
	listing, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	listed, failure := recoverypoint.ListNamespace(listing, n.store, n.name)
	if failure != nil {
		return nil, failure
	}
	if len(listed.UnknownKeys) > 0 {
		failure = fmt.Errorf("store %s: %q is not a record that this agent knows: upgrade the agent, or remove the object", n.store.Name(), listed.UnknownKeys[0])
	}
	whole, known := map[recoverypoint.Prefix][]Record{}, map[recoverypoint.Prefix]map[dr.PointID]Record{}
	for _, prefix := range sortedPrefixes(listed.Points) {
		records, err := n.readPrefix(ctx, prefix, listed.Points[prefix])
		if known[prefix], failure = records, cmp.Or(failure, err); err == nil {
			whole[prefix] = slices.Collect(maps.Values(records))
		}
	}
	n.known = known
	return whole, failure
}

// readPrefix stops reading from the store after a failure, so that an outage costs only one timeout.
func (n *namespace) readPrefix(ctx context.Context, prefix recoverypoint.Prefix, ids []dr.PointID) (_ map[dr.PointID]Record, failure error) {
	records := make(map[dr.PointID]Record, len(ids))
	for _, id := range ids {
		record, known := n.known[prefix][id]
		if !known && failure == nil {
			record, failure = n.readRecord(ctx, prefix, id)
			known = failure == nil
		}
		if known {
			records[id] = record
		}
	}
	return records, failure
}

func (n *namespace) readRecord(ctx context.Context, prefix recoverypoint.Prefix, id dr.PointID) (Record, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	full, err := prefix.Read(ctx, n.store, id)
	if errors.Is(err, recoverypoint.ErrDamaged) {
		return Record{}, fmt.Errorf("the record of point %s of %s/%s in store %s is damaged, and nothing that it may need is deleted: "+
			"restore the object, or remove it", id, prefix.Namespace, prefix.Name, n.store.Name())
	}
	if err != nil {
		return Record{}, err
	}
	record := Record{Point: full.Point, Base: full.Base, History: full.History, Empty: full.Empty()}
	if full.Objects != nil {
		record.Data = append(record.Data, full.Objects.Data)
	}
	for _, volume := range full.Volumes {
		if volume.Data != nil {
			record.Data = append(record.Data, *volume.Data)
		}
	}
	return record, nil
}

// sortedPrefixes gives a stable order, so that the same failure is reported first each time.
func sortedPrefixes[V any](byPrefix map[recoverypoint.Prefix]V) []recoverypoint.Prefix {
	return slices.SortedFunc(maps.Keys(byPrefix), func(a, b recoverypoint.Prefix) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Lineage, b.Lineage))
	})
}
