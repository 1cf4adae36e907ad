package decide

import (
	"maps"
	"slices"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Damage has an entry for each of the application's stores, with the points that its keeper has found damaged, if any.
type Damage map[string]lifeboatv1.DamagedPoints

// problem says that the newest point is damaged in some store.
func (d Damage) problem() conditions.Condition {
	for _, store := range slices.Sorted(maps.Keys(d)) {
		if found := d[store]; found.Newest {
			return conditions.False(dr.ReasonDataDamaged, "the newest recovery point in store %s is damaged (%s). The agents repair it from another store, "+
				"or with the next sync: find out what deletes or changes objects in the bucket", store, found.Cause)
		}
	}
	return noWait
}

// mark returns the points, with those marked that are damaged in every store.
func (d Damage) mark(points []dr.Point) []dr.Point {
	points = slices.Clone(points)
	for i := range points {
		points[i].Damaged = len(d) > 0
		for _, found := range d {
			points[i].Damaged = points[i].Damaged && slices.Contains(found.Points, string(points[i].ID))
		}
	}
	return points
}
