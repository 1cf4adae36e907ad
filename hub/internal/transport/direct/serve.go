package direct

import (
	"context"

	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"
	mcmanager "sigs.k8s.io/multicluster-runtime/pkg/manager"
	"sigs.k8s.io/multicluster-runtime/pkg/multicluster"

	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/viewserver"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/workapplier"
)

// +kubebuilder:rbac:groups=view.open-cluster-management.io,resources=managedclusterviews/status,verbs=update;patch
// +kubebuilder:rbac:groups=work.open-cluster-management.io,resources=manifestworks/status,verbs=update;patch

type links struct{ hub cluster.Cluster }

// SetupLinks makes the manager apply the works and serve the views of engaged clusters.
func SetupLinks(mgr mcmanager.Manager) error {
	return mgr.Add(links{hub: mgr.GetLocalManager()})
}

// Start has nothing to do until a cluster is engaged.
func (links) Start(context.Context) error { return nil }

// Engage never blocks, and gives each cluster workers of its own until ctx ends. The provider
// engages a cluster anew when its klusterlet comes or goes.
func (l links) Engage(ctx context.Context, name multicluster.ClusterName, spoke cluster.Cluster) error {
	servers := []func(context.Context, cluster.Cluster, cluster.Cluster, string) error{viewserver.Serve}
	var managed clusterv1.ManagedCluster
	if err := l.hub.GetClient().Get(ctx, client.ObjectKey{Name: name.String()}, &managed); err != nil {
		return err
	}
	if !fleet.UsesKlusterlet(&managed) {
		servers = append(servers, workapplier.Serve)
	}
	for _, serve := range servers {
		go func() {
			if err := serve(ctx, l.hub, spoke, name.String()); err != nil && ctx.Err() == nil {
				log.FromContext(ctx).Error(err, "The direct link stopped")
			}
		}()
	}
	return nil
}
