package clusteragent

import (
	"context"
	"reflect"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/maintenance"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// A repair that left points damaged is repeated after repairPause, and one that met an outage after failedRepairPause.
const (
	repairPause       = time.Hour
	failedRepairPause = time.Minute
)

// repairs copies damaged points between the agent's stores, as the hub asks. A keeper may have only the one store.
type repairs struct {
	registry *objectstore.Registry
	// orders have only the name of each store, and what to repair in it.
	orders  atomic.Pointer[[]lifeboatv1.StoreOrder]
	changed chan struct{}
}

func startRepairs(ctx context.Context, registry *objectstore.Registry) *repairs {
	r := &repairs{registry: registry, changed: make(chan struct{}, 1)}
	r.orders.Store(&[]lifeboatv1.StoreOrder{})
	go func() {
		for pause := repairPause; ctx.Err() == nil; pause = r.run(ctx) {
			sleep(ctx, pause, r.changed)
		}
	}()
	return r
}

func (r *repairs) follow(stores []lifeboatv1.StoreOrder) {
	orders := make([]lifeboatv1.StoreOrder, len(stores))
	for i, store := range stores {
		orders[i] = lifeboatv1.StoreOrder{Name: store.Name, Repair: store.Repair}
	}
	if !reflect.DeepEqual(*r.orders.Swap(&orders), orders) {
		select {
		case r.changed <- struct{}{}:
		default:
		}
	}
}

// run returns the pause until the next run. A failure is only logged: the points stay marked until the keeper finds them whole.
func (r *repairs) run(ctx context.Context) time.Duration {
	orders, pause := *r.orders.Load(), repairPause
	for _, order := range orders {
		for _, damaged := range order.Repair {
			to, err := r.registry.Get(order.Name)
			if err == nil {
				err = maintenance.Repair(ctx, to, r.storesBesides(order.Name, orders), damaged)
			}
			if err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "Cannot repair points", "store", order.Name, "namespace", damaged.Namespace, "name", damaged.Name)
				pause = failedRepairPause
			}
		}
	}
	return pause
}

func (r *repairs) storesBesides(name string, orders []lifeboatv1.StoreOrder) (others []objectstore.Store) {
	for _, order := range orders {
		if other, err := r.registry.Get(order.Name); err == nil && order.Name != name {
			others = append(others, other)
		}
	}
	return others
}
