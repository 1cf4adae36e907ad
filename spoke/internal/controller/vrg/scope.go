package vrg

import (
	"context"
	"sync/atomic"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/hook"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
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
	stores       *objectstore.Registry
	storeChanges atomic.Int64
	movers       *runner.Runner
	engine       *resources.Engine
	stopper      workload.Stopper
	hooks        hook.Runner
}

// withStore makes one short call to a store.
func (s *scope) withStore(ctx context.Context, name string, call func(context.Context, objectstore.Store) error) error {
	found, err := s.stores.Get(name)
	if err == nil {
		err = objectstore.RetryCall(ctx, storeTimeout, func(ctx context.Context) error { return call(ctx, found) })
	}
	if err != nil {
		return storeFailure{err}
	}
	return nil
}

func (s *scope) commit(ctx context.Context, shelf recoverypoint.Prefix, name string, record *recoverypoint.Record) error {
	return s.withStore(ctx, name, func(ctx context.Context, to objectstore.Store) error { return shelf.Commit(ctx, to, record) })
}
