package coverage

import (
	"context"

	"golang.org/x/sync/errgroup"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// Fleet is all that coverage follows from. It may share its objects with a cache, so they must not be changed.
type Fleet struct {
	Clusters map[string]*clusterv1.ManagedCluster
	// Inventories has nil for a cluster that has not reported.
	Inventories  map[string]*lifeboatv1.Inventory
	Buckets      map[string]*lifeboatv1.BackupBucket
	Applications []dr.DRPlacementControl
	Backups      []lifeboatv1.Backup
	Drills       []lifeboatv1.DRDrill
	// Stale means that the hub manager has stopped, so that no status changes.
	Stale bool
}

const readsAtOnce = 16

// Read makes one request for each kind, and one for each cluster.
func Read(ctx context.Context, hub client.Reader) (*Fleet, error) {
	var (
		clusters     clusterv1.ManagedClusterList
		buckets      lifeboatv1.BackupBucketList
		applications dr.DRPlacementControlList
		backups      lifeboatv1.BackupList
		drills       lifeboatv1.DRDrillList
	)
	if err := hub.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(readsAtOnce)
	for _, list := range []client.ObjectList{&applications, &backups, &buckets, &drills} {
		reads.Go(func() error { return hub.List(ctx, list, client.UnsafeDisableDeepCopy) })
	}
	inventories := make([]*lifeboatv1.Inventory, len(clusters.Items))
	for i := range clusters.Items {
		reads.Go(func() (err error) {
			inventories[i], err = clusteragent.Inventory(ctx, hub, clusters.Items[i].Name)
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	f := &Fleet{
		Clusters: fleet.ByName(clusters.Items...), Inventories: map[string]*lifeboatv1.Inventory{}, Buckets: fleet.ByName(buckets.Items...),
		Applications: applications.Items, Backups: backups.Items, Drills: drills.Items,
	}
	for i := range clusters.Items {
		f.Inventories[clusters.Items[i].Name] = inventories[i]
	}
	return f, nil
}
