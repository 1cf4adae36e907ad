package recoverypoint_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

const hour, day = 60, 24 * 60

// at returns an epoch's points, captured so many minutes after a midnight.
func at(epoch int64, minutes ...int64) []dr.Point {
	var points []dr.Point
	for _, minute := range minutes {
		points = append(points, dr.Point{
			ID:          dr.NewPointID(dr.Epoch{Number: epoch, ID: "a"}, minute+1),
			CaptureTime: metav1.NewTime(time.Date(2026, 3, 1, 0, int(minute), 0, 0, time.UTC)),
		})
	}
	return points
}

func salvaged(points []dr.Point) []dr.Point {
	for i := range points {
		points[i].Salvaged = true
	}
	return points
}

func TestARollbacksSavedPointOutlastsItsEpoch(t *testing.T) {
	g, policy, saved := NewWithT(t), dr.History{Last: 1, Hourly: 1}, at(1, 50)
	saved[0].KeepUntil = new(metav1.NewTime(saved[0].CaptureTime.Add(dr.UndoWindow)))
	points := slices.Concat(at(1, 0, 20), saved, at(2, 51), at(3, 52))
	g.Expect(recoverypoint.Kept(policy, slices.Concat(points, at(4, 7*day)))).To(Equal(slices.Concat(at(4, 7*day), at(3, 52), saved, at(1, 0))))
	g.Expect(recoverypoint.Kept(policy, slices.Concat(points, at(4, 8*day)))).To(Equal(slices.Concat(at(4, 8*day), at(3, 52))))
}

func TestWhatAPolicyKeeps(t *testing.T) {
	twin, patched := []dr.Point{{ID: "2-b-2"}}, at(1, 4, 3)
	patched[0].Patched, patched[1].Patched = true, true
	for name, test := range map[string]struct {
		policy       dr.History
		points, want []dr.Point
	}{
		"nothing":                 {dr.History{}, nil, nil},
		"the last, each once":     {dr.History{Last: 2}, at(1, 3, 1, 3, 2), at(1, 3, 2)},
		"the newest in any case":  {dr.History{Last: -1, Hourly: -1}, at(1, 1, 2), at(1, 2)},
		"the default":             {dr.History{}, at(1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11), at(1, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 0)},
		"hours that have a point": {dr.History{Last: 1, Hourly: 2}, at(1, 0, hour, hour+1, 9*hour, 9*hour+1, 9*hour+2), at(1, 9*hour+2, 9*hour, hour)},
		"days":                    {dr.History{Last: 1, Daily: 2}, at(1, 0, day+1, day+hour, 2*day, 2*day+hour), at(1, 2*day+hour, 2*day, day+1)},
		"late writes push nothing out": {
			dr.History{Last: 2, Hourly: 1},
			slices.Concat(at(1, 0, 20, hour, 2*hour, 3*hour), at(2, 10, 11, 12, 13)), slices.Concat(at(2, 13, 12, 10), at(1, 3*hour)),
		},
		"the newest without patches": {dr.History{Last: 1}, slices.Concat(at(1, 1, 2), patched), slices.Concat(patched[:1], at(1, 2))},
		"old epochs go":              {dr.History{Last: 1}, slices.Concat(at(1, 1), at(2, 2, 3), at(5, 4)), slices.Concat(at(5, 4), at(2, 3))},
		"two epochs of one number":   {dr.History{Last: 1}, slices.Concat(twin, at(2, 5, 6)), slices.Concat(at(2, 6), twin)},
		"salvaged points count apart": {
			dr.History{Last: 1, Salvaged: 2},
			slices.Concat(at(1, 1, 2), salvaged(at(1, 3, 4, 5))), slices.Concat(salvaged(at(1, 5, 4)), at(1, 2)),
		},
	} {
		NewWithT(t).Expect(recoverypoint.Kept(test.policy, test.points)).To(HaveExactElements(test.want), name)
	}
}

func TestPruningOftenKeepsWhatPruningOnceDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count := rapid.Int32Range(0, 4)
		policy := dr.History{Last: 1 + count.Draw(t, "last"), Hourly: count.Draw(t, "hourly"), Daily: count.Draw(t, "daily")}
		var all, pruned []dr.Point
		epoch, minute := int64(1), int64(0)
		for _, pause := range rapid.SliceOf(rapid.SampledFrom([]int64{1, 7, 25, hour, 9 * hour})).Draw(t, "pauses") {
			if minute += pause; pause == 7 {
				epoch++
			}
			all = append(all, at(epoch, minute)...)
			pruned = recoverypoint.Kept(policy, append(pruned, at(epoch, minute)...))
		}
		NewWithT(t).Expect(pruned).To(HaveExactElements(recoverypoint.Kept(policy, all)))
	})
}
