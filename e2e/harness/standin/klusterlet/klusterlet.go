// Package klusterlet stands in for OCM's work agent. It is the direct link's
// applier, run on the site with a klusterlet's rights.
package klusterlet

import (
	"context"
	"path"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/lifeboat-dr/lifeboat/pkg/transport/connection"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/workapplier"
)

// Run applies the hub's works for a site until ctx ends.
func Run(ctx context.Context, site, hubKubeconfig, siteKubeconfig string) error {
	scheme := runtime.NewScheme()
	if err := workv1.Install(scheme); err != nil {
		return err
	}
	local, err := connection.FromFile(siteKubeconfig)()
	if err != nil {
		return err
	}
	local.QPS = -1
	connection.Dialer{
		Config:        connection.FromFile(hubKubeconfig),
		Collection:    path.Join("/apis", workv1.GroupVersion.String(), "namespaces", site, "manifestworks"),
		ProbeInterval: time.Second,
		Failed:        func(err error) { log.FromContext(ctx).Info("The hub is out of reach", "cause", err.Error()) },
	}.Run(ctx, func(ctx context.Context, conn *connection.Connection) error {
		hub, err := conn.Cluster(ctx, scheme, cache.Options{DefaultNamespaces: map[string]cache.Config{site: {}}})
		if err != nil {
			return err
		}
		spoke, err := connection.StartCluster(ctx, local, func(o *cluster.Options) { o.Scheme = scheme })
		if err != nil {
			return err
		}
		return workapplier.Serve(ctx, hub, spoke, site)
	})
	return nil
}
