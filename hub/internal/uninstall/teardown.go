// Package uninstall is the hub's part of uninstalling.
package uninstall

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/uninstall"
)

// Main is lifeboat-hub uninstall. It returns the exit code.
func Main(args []string) int { return uninstall.Main(args, run, clusterv1.Install) }

// run deletes nothing, so every agent goes on with its last orders.
func run(ctx context.Context, hub client.Client) error {
	if err := uninstall.Stop(ctx, hub, deploy.Hub); err != nil {
		return err
	}
	var clusters clusterv1.ManagedClusterList
	if err := hub.List(ctx, &clusters); err != nil && !meta.IsNoMatchError(err) {
		return err
	}
	for _, cluster := range clusters.Items {
		// Any other cluster's works are its klusterlet's to finalize.
		if fleet.HasDirectLink(&cluster) {
			if err := RemoveWorkFinalizers(ctx, hub, cluster.Name); err != nil {
				return err
			}
		}
	}
	return uninstall.RemoveFinalizers(ctx, hub, deploy.HubCRDs().Kinds(), func(finalizer string) bool {
		domain, _, _ := strings.Cut(finalizer, "/")
		return strings.HasSuffix("."+domain, ".lifeboat.io") || strings.HasSuffix("."+domain, ".ramendr.openshift.io")
	})
}

// RemoveWorkFinalizers removes the applier's finalizer from the works of a cluster whose direct link has ended.
func RemoveWorkFinalizers(ctx context.Context, hub client.Client, cluster string) error {
	works := []schema.GroupKind{{Group: workv1.GroupName, Kind: "ManifestWork"}}
	return uninstall.RemoveFinalizers(ctx, hub, works, func(finalizer string) bool { return finalizer == workv1.ManifestWorkFinalizer }, client.InNamespace(cluster))
}
