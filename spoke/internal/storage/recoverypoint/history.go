package recoverypoint

import (
	"cmp"
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// epochsKept is how many of the highest epoch numbers keep their newest point.
const epochsKept = 2

// Compare sorts newer points first: by epoch, then by sequence. So a point that a
// cut-off primary writes late never outranks one of a newer epoch.
func Compare(a, b dr.PointID) int {
	epochA, sequenceA := a.Split()
	epochB, sequenceB := b.Split()
	return cmp.Or(cmp.Compare(epochB.Number, epochA.Number), cmp.Compare(sequenceB, sequenceA), cmp.Compare(epochB.ID, epochA.ID))
}

// Kept returns the points that a policy keeps, newest first and each once. It reads no clock, so old points do not expire while
// no new ones arrive. Pruning after every new point keeps the same ones as pruning once at the end.
func Kept(policy dr.History, points []dr.Point) []dr.Point {
	policy = policy.OrDefault()
	ranked := slices.SortedStableFunc(slices.Values(points), func(a, b dr.Point) int { return Compare(a.ID, b.ID) })
	ranked = slices.CompactFunc(ranked, func(a, b dr.Point) bool { return a.ID == b.ID })
	var regular, salvaged []dr.Point
	for _, point := range ranked {
		if point.Salvaged {
			salvaged = append(salvaged, point)
		} else {
			regular = append(regular, point)
		}
	}
	kept := map[dr.PointID]bool{}
	for _, point := range slices.Concat(
		first(regular, max(policy.Last, 1)),
		first(salvaged, max(policy.Salvaged, 1)),
		first(firstOfEachPeriod(regular, time.Hour), policy.Hourly),
		first(firstOfEachPeriod(regular, 24*time.Hour), policy.Daily),
		// Stock kopia can read this one.
		first(slices.DeleteFunc(slices.Clone(regular), func(point dr.Point) bool { return point.Patched }), 1),
		lastOfEachEpoch(regular),
		keptForRollbacks(policy, regular),
		// A failover takes this one, however many points that are not crash-consistent have followed it.
		lastOfEachEpoch(slices.DeleteFunc(slices.Clone(regular), func(point dr.Point) bool { return point.NotCrashConsistent })),
	) {
		kept[point.ID] = true
	}
	return slices.DeleteFunc(ranked, func(point dr.Point) bool { return !kept[point.ID] })
}

// keptForRollbacks returns the points that rollbacks have saved, until the newest point is past their time. With each come the
// points of its hour and its day, whose places the next epoch would take, since the rollback may not have gone back far enough.
func keptForRollbacks(policy dr.History, ranked []dr.Point) (kept []dr.Point) {
	for i, point := range ranked {
		if point.KeepUntil != nil && !point.KeepUntil.Before(&ranked[0].CaptureTime) {
			kept = slices.Concat(kept, ranked[i:i+1],
				first(firstOfEachPeriod(ranked[i:], time.Hour), min(policy.Hourly, 1)), first(firstOfEachPeriod(ranked[i:], 24*time.Hour), min(policy.Daily, 1)))
		}
	}
	return kept
}

func first(points []dr.Point, count int32) []dr.Point {
	return points[:max(0, min(len(points), int(count)))]
}

// firstOfEachPeriod returns one point for each period: the earliest of the highest epoch in it.
func firstOfEachPeriod(ranked []dr.Point, period time.Duration) []dr.Point {
	var chosen []dr.Point
	places := map[int64]int{}
	for _, point := range ranked {
		start := point.CaptureTime.Truncate(period).Unix()
		if place, seen := places[start]; !seen {
			places[start], chosen = len(chosen), append(chosen, point)
		} else if chosen[place].ID.Epoch().Number == point.ID.Epoch().Number {
			chosen[place] = point
		}
	}
	return chosen
}

// lastOfEachEpoch returns the newest point of each recent epoch. A restored hub may have given two
// epochs the same number, and only the hub knows which of them is live.
func lastOfEachEpoch(ranked []dr.Point) []dr.Point {
	var chosen []dr.Point
	epochs, numbers := map[dr.Epoch]bool{}, map[int64]bool{}
	for _, point := range ranked {
		epoch := point.ID.Epoch()
		if numbers[epoch.Number] = true; len(numbers) > epochsKept {
			break
		}
		if !epochs[epoch] {
			epochs[epoch], chosen = true, append(chosen, point)
		}
	}
	return chosen
}
