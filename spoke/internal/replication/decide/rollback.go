package decide

import (
	"cmp"
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Rollback is how far the check of a rollback's point has come.
type Rollback struct {
	JobState
	// Point is set once a store is known to have all of it. Volumes are then as its promotion would find them.
	Point   *recoverypoint.Record
	Volumes []*volume.Volume
}

// checkRollback tells the hub whether the rollback in the order would succeed. The application runs on meanwhile.
func (d *decision) checkRollback(starting, volumes conditions.Condition) {
	request := d.order().Rollback
	if request == nil {
		return
	}
	d.plan.CheckRollback = !d.Rollback.Done
	// If the objects can't be restored or started, another point is the remedy.
	if starting.Stalled && (slices.Contains(d.plan.Jobs, RestoreObjects) || slices.Contains(d.plan.Jobs, StartWorkloads)) {
		starting = conditions.Condition{}
	}
	outcome := Report{Pending: d.rollbackObstacle(*request, cmp.Or(starting, volumes))}.outcome(d.order())
	d.report.RollbackCheck = &dr.RollbackCheck{ID: request.ID, Result: outcome.Result, Reason: outcome.Reason, Message: outcome.Message}
}

func (d *decision) rollbackObstacle(request dr.RollbackOrder, pending conditions.Condition) conditions.Condition {
	members, point := d.report.Members, d.Rollback.Point
	if obstacle := cmp.Or(firstOf(members, (*volume.Volume).WithoutHistory), d.uncaptured(), firstOf(members, (*volume.Volume).OnUnknownNode),
		d.Rollback.Failure, pending); !obstacle.IsZero() {
		return obstacle
	}
	switch {
	case point == nil:
		return conditions.False(dr.ReasonRestoring, "checking that a store has all of recovery point %s", request.Point)
	case point.Empty() || (d.ownsObjects() && point.Objects == nil):
		return conditions.Stalled(dr.ReasonNoRecoveryPoint, "recovery point %s does not hold the application: name another", point.ID)
	}
	return firstOf(d.Rollback.Volumes, func(v *volume.Volume) conditions.Condition {
		// A GitOps tool's manifests do not go back, so they go on needing the PVC.
		if !d.ownsObjects() && !request.KeepNewPVCs && v.Wanted == nil && v.Selected && len(v.Users) > 0 {
			return conditions.Stalled(dr.ReasonNotCrashConsistent, "PVC %s is not in recovery point %s, so it would keep its present data while the others go back: "+
				"take it out of the application first, or accept that with --keep-new-pvcs (spec.rollback.keepNewPVCs)", v.Name, point.ID)
		}
		return v.RollbackObstacle()
	})
}

// searchInPlace says how the search for a rollback's point, or for its saved one, has fared. No other point can stand in.
func (d *decision) searchInPlace(failure conditions.Condition) conditions.Condition {
	switch point, damage := d.order().Point, d.plan.Memory.Damage; {
	case failure.IsZero():
		return conditions.False(dr.ReasonRestoring, "looking for recovery point %s", point)
	case !damage.IsZero():
		return conditions.Stalled(dr.ReasonDataDamaged, "recovery point %s is damaged in every store in reach (%s)", point, damage.Message)
	default:
		return conditions.Stalled(dr.ReasonNoRecoveryPoint, "no store in reach has recovery point %s: check the BackupBuckets (%s)", point, failure.Message)
	}
}

// overwrittenAfter returns the saved point of a rollback that has begun to overwrite the application and has not gone live, if there is one.
func (o Observed) overwrittenAfter() dr.PointID {
	live := o.order().Live.Epoch
	for _, v := range o.Volumes.Volumes {
		if saved := v.Annotations.SavedIn; saved != "" && saved.Epoch() == live {
			return saved
		}
	}
	// An application may have objects alone.
	if o.ownsObjects() && o.Namespaces.Any(workload.Retiring, workload.Dormant) {
		for _, point := range o.Group.Status.RecoveryPoints {
			if point.KeepUntil != nil && point.ID.Epoch() == live {
				return point.ID
			}
		}
	}
	return ""
}

// refuseOverwritten answers a hub that knows nothing of the rollback, as after its restore, with the point that it must put back.
func (d *decision) refuseOverwritten() {
	d.listMembers()
	d.report.Point = d.overwrittenAfter()
	d.report.Pending = conditions.Stalled(dr.ReasonOlderPoint, "an unfinished rollback has overwritten the application here, and recovery point %s holds it as it was: "+
		"unless the hub restores that by itself, fail over with --point %[1]s", d.report.Point)
	d.report.Unstarted = d.report.Pending
}

// savesPresent reports whether the order is a rollback's drain.
func (o Observed) savesPresent() bool {
	return o.order().Step == dr.StepDrain && o.order().Rollback != nil
}

// drainedIn is the epoch of the drain whose final point may hold this cluster's copy as it is.
func (o Observed) drainedIn() dr.Epoch {
	if saved := o.order().Saved; saved != nil {
		return saved.Drain
	}
	return o.order().Live.Epoch
}

// keepsNewPVCs reports whether a rollback leaves alone the PVCs that its point does not have.
func (o Observed) keepsNewPVCs() bool {
	request := o.order().Rollback
	return !o.ownsObjects() || (request != nil && request.KeepNewPVCs)
}

// knownPoints adds the points that this cluster has made to those that it knew of, and asks no store. The list serves
// a rollback while no standby answers. A point that only the local store has waits for the others, which saves a write of the status.
func (o Observed) knownPoints() []dr.Point {
	points, stores := slices.Clone(o.Group.Status.RecoveryPoints), o.Group.Spec.S3Profiles
	failing := slices.ContainsFunc(stores, func(name string) bool { return !o.Sync.Stores[name].Failure.IsZero() })
	for _, name := range stores {
		if held := o.Sync.Stores[name].Held; held != nil && held.HasData && (failing || o.offSite(name)) {
			points = append(points, held.Point)
		}
	}
	return recoverypoint.Kept(o.Group.Spec.Async.History, points)
}
