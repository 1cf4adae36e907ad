package vrg

import (
	"container/list"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const recentFor = time.Minute

// recentOrders counts the groups whose order is new, at a cost that does not grow with their number.
type recentOrders struct {
	// byAge holds a receipt for each, the oldest first.
	byAge  list.List
	byName map[client.ObjectKey]*list.Element
}

type receipt struct {
	group client.ObjectKey
	at    time.Time
}

func (r *recentOrders) add(group client.ObjectKey, now time.Time) {
	if r.byName == nil {
		r.byName = map[client.ObjectKey]*list.Element{}
	}
	r.remove(group)
	r.byName[group] = r.byAge.PushBack(receipt{group, now})
}

func (r *recentOrders) remove(group client.ObjectKey) {
	if element := r.byName[group]; element != nil {
		r.byAge.Remove(element)
		delete(r.byName, group)
	}
}

func (r *recentOrders) count(now time.Time) int {
	for r.byAge.Len() > 0 {
		oldest, _ := r.byAge.Front().Value.(receipt)
		if now.Sub(oldest.at) < recentFor {
			break
		}
		r.remove(oldest.group)
	}
	return r.byAge.Len()
}
