package decide

import (
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// StoreSurvey is what one store has answered to a survey.
type StoreSurvey struct {
	JobState
	Newest recoverypoint.Lineage
}

// survey reports the PVCs that the selector matches, and what the stores hold under the application's name.
func (d *decision) survey() {
	d.plan.Survey = true
	if d.haltsFor(d.advance((*volume.Volume).Next)) {
		return
	}
	var newest recoverypoint.Lineage
	for _, name := range d.Group.Spec.S3Profiles {
		switch store := d.Survey[name]; {
		case !store.Failure.IsZero():
			d.report.Survey.Unreached = append(d.report.Survey.Unreached, name)
		case !store.Done:
			d.report.Pending = conditions.False(dr.ReasonWaitingForSync, "looking for earlier recovery points in store %s", name)
		case newest.Before(store.Newest.StoredLineage):
			newest = store.Newest
		}
	}
	if stored := newest.DeepCopy(); stored != nil {
		stored.VolumesHere = stored.Live != nil && (len(newest.Volumes) == 0 && len(d.Namespaces.Missing) == 0 || slices.ContainsFunc(newest.Volumes, d.uses))
		d.report.Survey.Lineage = stored
	}
}

// uses reports whether the application has the very volume that a point was made of, and not just a PVC of its name.
func (d *decision) uses(recorded recoverypoint.Volume) bool {
	return slices.ContainsFunc(d.report.Members, func(v *volume.Volume) bool {
		if recorded.Method == dr.MethodMover {
			return strings.HasSuffix(recorded.Data.Source, "/"+string(v.PV.UID))
		}
		return recorded.PV.Name == v.PV.Name
	})
}

// lostVolumes keeps a primary that has no trace of the application, as when its cluster was built anew, from serving on
// blank volumes. Their first point would push out those that hold the data.
func (d *decision) lostVolumes() conditions.Condition {
	check := d.Jobs[CheckVolumes]
	known := d.Group.Status.LastGroupSync != nil || d.anyVolume((*volume.Volume).Protected) || !d.Namespaces.All(workload.Unmanaged)
	if known || check.Done {
		return conditions.Condition{}
	}
	if d.plan.Jobs = append(d.plan.Jobs, CheckVolumes); check.Failure.IsZero() {
		return conditions.False(dr.ReasonWaitingForSync, "%s", CheckVolumes)
	}
	return check.Failure
}
