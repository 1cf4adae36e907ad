package vrg

import (
	"context"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/hook"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/mover"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/objects"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/point"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/store"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/workload"
)

const storeTimeout = 10 * time.Second

// scope is what a group's background jobs share. It ends with their order.
type scope struct {
	ctx    context.Context
	cancel context.CancelFunc
	began  time.Time
	wake   func()

	*site
}

// site is what the jobs of all groups share.
type site struct {
	client       client.Client
	stores       *store.Registry
	storeChanges atomic.Int64
	movers       *mover.Runner
	engine       *objects.Engine
	stopper      workload.Stopper
	hooks        hook.Runner
}

// withStore makes one short call to a store.
func (s *scope) withStore(ctx context.Context, name string, call func(context.Context, *store.Store) error) error {
	found, err := s.stores.Get(name)
	if err == nil {
		err = store.RetryCall(ctx, storeTimeout, func(ctx context.Context) error { return call(ctx, found) })
	}
	if err != nil {
		return storeFailure{err}
	}
	return nil
}

func (s *scope) commit(ctx context.Context, shelf point.Shelf, name string, record *point.Record) error {
	return s.withStore(ctx, name, func(ctx context.Context, to *store.Store) error { return shelf.Commit(ctx, to, record) })
}
