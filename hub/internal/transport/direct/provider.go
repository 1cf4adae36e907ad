// Package direct is the link by which the hub manager connects to a spoke's API server itself. For each ManagedCluster that
// has one, it keeps a connection, applies the ManifestWorks and serves the ManagedClusterViews.
package direct

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"

	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Provider is the multicluster provider of the hub manager. Its zero value is
// ready for Setup.
type Provider struct {
	mu    sync.Mutex
	links map[string]*link
}

var _ multicluster.Provider = (*Provider)(nil)

// Get returns a connected cluster, or multicluster.ErrClusterNotFound.
func (p *Provider) Get(_ context.Context, name multicluster.ClusterName) (cluster.Cluster, error) {
	p.mu.Lock()
	current := p.links[name.String()]
	p.mu.Unlock()
	if current != nil {
		if spoke, _ := current.state(); spoke != nil {
			return spoke, nil
		}
	}
	return nil, fmt.Errorf("cluster %s is not connected: %w", name, multicluster.ErrClusterNotFound)
}

// IndexField refuses: controllers learn of spokes through views, not their caches.
func (p *Provider) IndexField(context.Context, client.Object, string, client.IndexerFunc) error {
	return fmt.Errorf("index a spoke's objects: %w", errors.ErrUnsupported)
}

// wiring is what every link needs from the manager.
type wiring struct {
	scheme *runtime.Scheme
	aware  multicluster.Aware
	// changed is called when a link has come up or gone down.
	changed func(cluster string)
}

// settings are what a link is started with. It is restarted when they change.
type settings struct {
	kubeconfig string
	// klusterlet means that the link serves only the views.
	klusterlet bool
}

// ensure runs the cluster's link with these settings, and returns its condition, which is zero until the first attempt has
// ended.
func (p *Provider) ensure(ctx context.Context, w wiring, name string, settings settings) conditions.Condition {
	p.mu.Lock()
	defer p.mu.Unlock()
	current := p.links[name]
	if current == nil || current.settings != settings {
		if current != nil {
			current.stop()
		}
		if p.links == nil {
			p.links = map[string]*link{}
		}
		current = startLink(ctx, w, name, settings)
		p.links[name] = current
	}
	_, health := current.state()
	return health
}

func (p *Provider) drop(name string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if current := p.links[name]; current != nil {
		current.stop()
		delete(p.links, name)
	}
}
