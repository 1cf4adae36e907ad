package vrg

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/decide"
)

// groupReader never goes back to an order or a report older than the last reconcile had.
// Within that bound a cache that lags is no different from a slow link.
type groupReader struct {
	cache, live client.Reader
	// reached has each group's version after its last reconcile, unless that left a write in doubt.
	reached sync.Map
}

func (g *groupReader) read(ctx context.Context, key client.ObjectKey) (*dr.VolumeReplicationGroup, error) {
	stored, _ := g.reached.LoadAndDelete(key)
	if version, known := stored.(string); known {
		if cached := new(dr.VolumeReplicationGroup); g.cache.Get(ctx, key, cached) == nil && controller.Reached(cached, version) && !decide.Irreversible(cached) {
			return cached, nil
		}
	}
	group := &dr.VolumeReplicationGroup{}
	return group, g.live.Get(ctx, key, group)
}

// reconciled ends a reconcile whose every write was answered.
func (g *groupReader) reconciled(group *dr.VolumeReplicationGroup) {
	if group.DeletionTimestamp == nil {
		g.reached.Store(client.ObjectKeyFromObject(group), group.ResourceVersion)
	}
}
