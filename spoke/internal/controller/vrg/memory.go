package vrg

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// memory is the work in flight for one order. Losing it costs only that work.
type memory struct {
	uid      types.UID
	epoch    dr.Epoch
	step     dr.Step
	forsaken bool
	scope    *scope
	// refusedSince and refusedAt are the first and the last in a row of a quota's refusals.
	refusedSince, refusedAt time.Time

	journal   journal
	follower  follower
	search    search
	salvor    salvor
	filler    filler
	lookout   lookout
	stagehand stagehand
}

type memories struct {
	// ctx ends with the process.
	ctx  context.Context
	site *site
	wake func(client.ObjectKey)

	mutex  sync.Mutex
	byName map[client.ObjectKey]*memory
	recent recentOrders
}

// of returns the memory of the group's current order, and ends that of an earlier one.
func (m *memories) of(group *dr.VolumeReplicationGroup) *memory {
	key, order := client.ObjectKeyFromObject(group), group.Spec.Order
	forsaken := group.DeletionTimestamp != nil
	m.mutex.Lock()
	defer m.mutex.Unlock()
	current := m.byName[key]
	if current == nil || current.uid != group.UID || current.epoch != order.Epoch || current.step != order.Step || current.forsaken != forsaken {
		var hooks *quiescer
		if current != nil {
			current.scope.cancel()
			hooks = current.journal.hooks
		} else {
			hooks = newQuiescer(m.ctx, m.site.hooks, m.site.client, group)
		}
		scope := &scope{began: time.Now(), wake: func() { m.wake(key) }, site: m.site}
		scope.ctx, scope.cancel = context.WithCancel(m.ctx)
		current = &memory{
			uid: group.UID, epoch: order.Epoch, step: order.Step, forsaken: forsaken, scope: scope,
			journal:   journal{scope: scope, hooks: hooks, holdings: map[string]*holding{}},
			follower:  follower{look: job[sighting]{scope: scope}},
			search:    search{job: job[recoverypoint.Found]{scope: scope}},
			salvor:    salvor{job: job[struct{}]{scope: scope}},
			lookout:   lookout{scope: scope, posts: map[string]*post{}},
			stagehand: newStagehand(scope),
			filler:    filler{scope: scope, applies: map[types.UID]*apply{}, untouched: sets.New[types.UID]()},
		}
		m.byName[key] = current
		m.recent.add(key, scope.began)
	}
	current.journal.group = group
	return current
}

func (m *memories) forget(key client.ObjectKey) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if current := m.byName[key]; current != nil {
		current.scope.cancel()
		delete(m.byName, key)
		m.recent.remove(key)
	}
}

// newOrders counts the groups whose order came in the last minute.
func (m *memories) newOrders() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.recent.count(time.Now())
}
