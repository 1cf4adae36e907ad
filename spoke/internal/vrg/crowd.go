package vrg

import "time"

const (
	// crowdWindow is how long an order counts as new.
	crowdWindow = time.Minute
	// ordersAbreast is how many orders a cluster carries out at the pace of one.
	ordersAbreast = 4
	mostSlowdown  = 20
)

// slowdown estimates how many times longer each step takes, when so many orders are new. Without it a site that
// moves all at once would report the progress of each, and wake a binder that is only busy, and so be slower still.
func slowdown(newOrders int) int { return min(max(newOrders/ordersAbreast, 1), mostSlowdown) }

func (m *memories) newOrders() (count int) {
	since := time.Now().Add(-crowdWindow)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, current := range m.byName {
		if current.scope.began.After(since) {
			count++
		}
	}
	return count
}
