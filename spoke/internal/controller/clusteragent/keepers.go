package clusteragent

import (
	"context"
	"maps"
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/maintenance"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// keepers runs a keeper for each store for which the hub has chosen this cluster.
type keepers struct {
	running map[string]*runningKeeper
	// start runs a keeper in a goroutine, once its predecessor has ended.
	start func(next, predecessor *runningKeeper)
	// changed triggers a status update.
	changed func()
}

type runningKeeper struct {
	*maintenance.Keeper
	store objectstore.Store
	// stop is nil once it has been called.
	stop  context.CancelFunc
	ended chan struct{}
}

func newKeepers(ctx context.Context, keeperRegistry *maintenance.Registry, changed func()) *keepers {
	return &keepers{running: map[string]*runningKeeper{}, changed: changed, start: func(next, predecessor *runningKeeper) {
		keeperCtx, stop := context.WithCancel(ctx)
		next.stop, next.ended = stop, make(chan struct{})
		go func() {
			defer close(next.ended)
			if predecessor != nil {
				<-predecessor.ended
			}
			keeperRegistry.Run(keeperCtx, next.Keeper)
		}()
	}}
}

// follow starts and stops keepers to match the spec. A store whose settings have changed gets a new keeper, because a lease and
// cached records are valid for one bucket only. A keeper starts only once a probe of its store has succeeded.
func (k *keepers) follow(spec lifeboatv1.ClusterAgentSpec, probed func(lifeboatv1.StoreOrder) objectstore.Store) {
	kept := map[string]bool{}
	for _, order := range spec.Stores {
		s := probed(order)
		if order.Keeper == nil || s == nil {
			continue
		}
		kept[order.Name] = true
		current := k.running[order.Name]
		if current != nil && current.stop != nil && current.store == s {
			current.Follow(*order.Keeper, spec.Pins)
			continue
		}
		current.shutDown()
		next := &runningKeeper{Keeper: maintenance.New(s, k.changed), store: s}
		next.Follow(*order.Keeper, spec.Pins)
		k.running[order.Name] = next
		k.start(next, current)
	}
	for name, current := range k.running {
		if !kept[name] {
			current.shutDown()
		}
	}
}

// shutDown also revokes the keeper's lease, because not all of its work stops when its context is cancelled.
func (r *runningKeeper) shutDown() {
	if r != nil && r.stop != nil {
		r.stop()
		r.Follow(lifeboatv1.KeeperOrder{}, nil)
		r.stop = nil
	}
}

// reports are in the order of the stores' names.
func (k *keepers) reports() []lifeboatv1.KeeperReport {
	var reports []lifeboatv1.KeeperReport
	for _, name := range slices.Sorted(maps.Keys(k.running)) {
		if current := k.running[name]; current.stop != nil {
			reports = append(reports, current.Report())
		}
	}
	return reports
}
