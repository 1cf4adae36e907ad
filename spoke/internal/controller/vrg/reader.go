package vrg

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// groupReader never goes back to an order or a report older than the last pass had.
// Within that bound a cache that lags is no different from a slow link.
type groupReader struct {
	cache, live client.Reader
	// reached has each group's version after its last pass, unless that left a write in doubt.
	reached sync.Map
}

func (g *groupReader) read(ctx context.Context, key client.ObjectKey) (*dr.VolumeReplicationGroup, error) {
	stored, _ := g.reached.LoadAndDelete(key)
	if version, known := stored.(string); known {
		if cached := new(dr.VolumeReplicationGroup); g.cache.Get(ctx, key, cached) == nil && controller.Reached(cached, version) && !oneWay(cached) {
			return cached, nil
		}
	}
	group := &dr.VolumeReplicationGroup{}
	return group, g.live.Get(ctx, key, group)
}

// passed ends a pass whose every write was answered.
func (g *groupReader) passed(group *dr.VolumeReplicationGroup) {
	if group.DeletionTimestamp == nil {
		g.reached.Store(client.ObjectKeyFromObject(group), group.ResourceVersion)
	}
}

// oneWay reports whether acting on old news could not be undone. Serving is
// corrected by the next event, and a promotion only ever adds.
func oneWay(group *dr.VolumeReplicationGroup) bool {
	step := group.Spec.Order.Step
	return group.DeletionTimestamp != nil || (step != dr.StepServe && step != dr.StepPromote && !done(group))
}
