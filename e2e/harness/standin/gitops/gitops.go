// Package gitops is the stand-in for a GitOps tool. Its repository is the hub's
// labelled ConfigMaps, and it runs their manifests where their placement points.
// It deletes an application as Argo CD does.
package gitops

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/control"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/host"
)

// PlacementLabel marks a hub ConfigMap whose values are manifests. It names a
// PlacementRule or a Placement in the ConfigMap's namespace.
const PlacementLabel = "lab.lifeboat.io/placement"

const (
	workers        = 4
	reconnectEvery = 250 * time.Millisecond
	probeEvery     = 2 * time.Second
)

type follower struct {
	site, dir string
	hubConfig *rest.Config
	cluster   client.Client
	// live reads past the cache, which may not yet show what was just applied or deleted.
	live      client.Reader
	informers cache.Informers

	// hub is nil while the hub gives no answer.
	hub        atomic.Pointer[hubCache]
	namespaces workqueue.TypedRateLimitingInterface[string]
	watched    sync.Map
}

// Setup adds the follower for a site to mgr.
func Setup(mgr ctrl.Manager, site, siteDir string, hub *rest.Config) error {
	return mgr.Add(&follower{
		site: site, dir: filepath.Join(siteDir, "gitops"), hubConfig: hub,
		cluster: mgr.GetClient(), live: mgr.GetAPIReader(), informers: mgr.GetCache(),
		namespaces: workqueue.NewTypedRateLimitingQueue(control.Backoff[string]()),
	})
}

// Start follows the hub until ctx ends.
func (f *follower) Start(ctx context.Context) error {
	defer f.namespaces.ShutDown()
	probe, err := discovery.NewDiscoveryClientForConfig(f.hubConfig)
	if err != nil {
		return err
	}
	for range workers {
		go f.work(ctx)
	}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if !serves(ctx, probe) {
			return
		}
		if err := f.follow(ctx); err != nil && !errors.Is(err, context.Canceled) {
			ctrl.Log.Error(err, "Following the hub failed")
		}
	}, reconnectEvery)
	return nil
}

// follow watches the hub while it answers. Starting afresh after an outage
// avoids the informers' own backoff, which grows to half a minute.
func (f *follower) follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	id, err := identify(ctx, f.hubConfig)
	if err != nil {
		return err
	}
	go func() {
		defer cancel()
		// A request's own retries can outlast a wipe, after which the watches would wait for versions that never come.
		_ = wait.PollUntilContextCancel(ctx, probeEvery, false, func(ctx context.Context) (bool, error) {
			now, err := identify(ctx, f.hubConfig)
			return now != id, err
		})
	}()

	hub, err := watchHub(ctx, f.hubConfig, f.namespaces.Add)
	if err != nil {
		return err
	}
	if err := wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return hub.synced(), nil }); err != nil {
		return err
	}
	// A wiped hub comes with a new GitOps tool, which does not prune what the old one deployed.
	hub.inventories = filepath.Join(f.dir, id)
	f.hub.Store(hub)
	defer f.hub.Store(nil)

	applied, err := host.Names(hub.inventories)
	if err != nil {
		return err
	}
	for _, namespace := range append(applied, hub.sources.GetIndexer().ListIndexFuncValues("namespace")...) {
		f.namespaces.Add(namespace)
	}
	<-ctx.Done()
	return nil
}

func (f *follower) work(ctx context.Context) {
	for {
		namespace, closed := f.namespaces.Get()
		if closed {
			return
		}
		if err := f.sync(ctx, namespace); err != nil {
			ctrl.Log.Error(err, "Syncing manifests failed", "namespace", namespace)
			f.namespaces.AddRateLimited(namespace)
		} else {
			f.namespaces.Forget(namespace)
		}
		f.namespaces.Done(namespace)
	}
}
