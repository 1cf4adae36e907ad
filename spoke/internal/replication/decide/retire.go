package decide

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// provideNamespaces lets a namespace go that someone has deleted, and creates the missing ones as the point has them.
// The PVs are retained, so the volumes are taken up again afterwards.
func (d *decision) provideNamespaces(point *recoverypoint.Record) conditions.Condition {
	if deleted := d.Namespaces.Terminating; len(deleted) > 0 {
		d.advance(func(v *volume.Volume, goal volume.Goal) volume.Decision {
			if !slices.Contains(deleted, v.Namespace) {
				return volume.Decision{}
			}
			return v.Vacate(goal)
		})
		return conditions.False(dr.ReasonNamespaceNotFound,
			"namespace %s is being deleted here, and is made anew once it has gone: if that lasts, see the namespace's status.conditions", deleted[0])
	}
	if point == nil {
		return conditions.Condition{}
	}
	for _, name := range d.Namespaces.Missing {
		namespace := metav1.ObjectMeta{Name: name}
		if point.Objects != nil {
			if at := slices.IndexFunc(point.Objects.Namespaces, func(recorded metav1.ObjectMeta) bool { return recorded.Name == name }); at >= 0 {
				namespace = point.Objects.Namespaces[at]
			}
		}
		d.plan.CreateNamespaces = append(d.plan.CreateNamespaces, namespace)
	}
	return conditions.Condition{}
}

// objectsPresent reports whether a former primary's objects are still here, and their removal has not begun.
func (o Observed) objectsPresent() bool {
	return o.ownsObjects() && o.Namespaces.Any(workload.Restoring, workload.Serving, workload.Stopped) && !o.Namespaces.Any(workload.Retiring)
}

// objectsUnsalvaged reports whether those may differ from every point's. A relocation's final point has them as they are.
func (o Observed) objectsUnsalvaged() bool {
	return o.objectsPresent() && !o.Namespaces.Any(workload.Drained(o.drainedIn()))
}

// keepsCopy reports whether a former primary's objects, which a point holds, are still left for the user to delete.
func (o Observed) keepsCopy() bool {
	return o.order().KeepOldCopy && o.ownsObjects() && o.Namespaces.Any(workload.Retiring) && !o.Jobs[AwaitCleanUp].Done && o.Jobs[RemoveObjects] == JobState{}
}

// retire ends a former primary's copy, once Stopping has stopped it: it salvages it, parks its volumes and removes its objects.
func (d *decision) retire(next func(*volume.Volume, volume.Goal) volume.Decision) conditions.Condition {
	if pods := d.awaitPods(); d.objectsUnsalvaged() && !pods.IsZero() {
		return pods
	}
	goal := &d.plan.Goal
	goal.Salvaged = d.Jobs[Salvage].Done
	goal.CopyRemains = d.objectsPresent() || (d.ownsObjects() && d.Namespaces.Any(workload.Retiring))
	goal.CopyKept = d.keepsCopy()
	pending := d.advance(next)
	d.report.Resyncing = d.Volumes.Resyncing()

	awaitsSalvage := func(v *volume.Volume) bool { return next(v, *goal).Work != "" }
	switch {
	// All volumes must have come to rest, since the point is of all.
	case d.plan.Outdated() || d.anyVolume(func(v *volume.Volume) bool { return v.NeedsSalvage(*goal) && !awaitsSalvage(v) }):
		return pending
	case d.anyVolume(awaitsSalvage) || (d.objectsUnsalvaged() && !goal.Salvaged):
		return d.salvage()
	case goal.CopyKept:
		d.noteCopy(workload.Retiring)
		if preparing := d.run(PrepareCleanUp, dr.ReasonCleaningUp); !preparing.IsZero() {
			return preparing
		}
		d.plan.Jobs, d.report.CopyKept = append(d.plan.Jobs, AwaitCleanUp), true
		return pending
	// The user's turn begins only once it is stored that a point holds the objects.
	case d.order().KeepOldCopy && d.objectsPresent():
		d.noteCopy(workload.Retiring)
		return conditions.False(dr.ReasonCleaningUp, "noting that the old copy is saved")
	case goal.CopyRemains:
		removing := d.run(RemoveObjects, dr.ReasonCleaningUp)
		if d.noteCopy(workload.Retiring); removing.IsZero() {
			d.noteCopy(workload.Dormant)
		}
		return cmp.Or(removing, pending)
	default:
		return pending
	}
}

// salvage keeps what a former primary holds as a point, before it is overwritten.
func (d *decision) salvage() conditions.Condition {
	volumes := d.volumesWhere((*volume.Volume).Salvageable)
	epoch := dr.Epoch{Number: max(1, d.order().Live.Epoch.Number-1), ID: recoverypoint.SalvagedEpochID}
	point := d.newPoint(dr.Point{ID: dr.NewPointID(epoch, d.Now.UnixMilli()), Salvaged: true}, volumes)
	point.Final = true
	var mirrors []*volume.Volume
	for i, v := range volumes {
		if point.Volumes[i] = v.Salvaged(d.plan.Goal); v.Mirrored() && v.NeedsSalvage(d.plan.Goal) {
			mirrors = append(mirrors, v)
		}
	}
	d.plan.Salvage = &Upload{Point: point, Volumes: volumes, Objects: d.objectsPresent()}
	if failure := d.Jobs[Salvage].Failure; !failure.IsZero() {
		if len(mirrors) > 0 {
			failure.Message += ". To resync its mirrors anyway, and lose their last writes, run on this cluster: " + volume.DiscardCommand(d.plan.Goal, mirrors...)
		}
		return conditions.Stalled(failure.Reason, "what this cluster holds can't be salvaged, so it is left as it is: %s", failure.Message)
	}
	return conditions.False(dr.ReasonSalvaging, "%s", Salvage)
}
