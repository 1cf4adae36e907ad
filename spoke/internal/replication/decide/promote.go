package decide

import (
	"slices"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// retryDamagedAfter is the back-off from which a search includes damaged copies again, since someone may have fixed the store.
const retryDamagedAfter = 7 * time.Second

// promote makes this cluster ready to run the application from a point, once Stopping has stopped any old copy. Each phase is for all volumes:
// nothing is overwritten while one has an obstacle, and none is handed over before all hold the point.
func (d *decision) promote() {
	base := d.Base
	if base.Record == nil {
		if d.report.Pending = d.search(); d.plan.Memory.Reported != "" && !d.report.Pending.Stalled {
			d.plan.Report = nil // The status keeps the point for an agent that restarts.
		}
		return
	}
	d.plan.Goal.Point = base.Record
	if d.haltsFor(d.refuseBase()) || d.haltsFor(d.provideNamespaces(base.Record)) {
		return
	}
	if d.haltsFor(d.retire((*volume.Volume).Obstacle)) {
		d.awaitResync()
		return
	}
	if pending, failure := d.restoreVolumes(base); d.haltsFor(pending) {
		d.tryAnotherCopy(failure)
		return
	}
	// The objects are only checked. Under the next order startApplication restores them, so that no workload starts before its epoch is live.
	if base.Objects != nil {
		if d.haltsFor(d.run(VerifyObjects, dr.ReasonRestoring)) {
			d.tryAnotherCopy(d.Jobs[VerifyObjects].Failure)
			return
		}
		d.noteCopy(workload.Dormant)
		d.plan.Labels = d.labelsIn(base.Record)
	}
	d.report.Unstarted = d.stillStopped()
	d.report.Point, d.report.Pending = base.ID, d.advance((*volume.Volume).Next)
}

// search looks for the point to start from, and says until then what is awaited.
func (d *decision) search() conditions.Condition {
	order, memory := d.order(), &d.plan.Memory
	query := NewSearch(d.Group)
	query.Skip, query.Held = memory.Damaged, memory.Held
	if query.NewestKnown.Before(memory.NewerPoint) {
		query.NewestKnown = memory.NewerPoint
	}
	if at := slices.Index(query.Stores, memory.FailingStore); at >= 0 {
		query.Stores = append(slices.Delete(query.Stores, at, at+1), memory.FailingStore)
	}
	if reported := d.Group.Status.Outcome; reported.Epoch == order.Epoch && reported.Step == order.Step && reported.Result == dr.Done {
		memory.Reported = reported.Point
	}
	if memory.Reported != "" {
		query.Only, query.Named = memory.Reported, false // The order was amended, but the hub may have stored this point.
	}
	d.plan.Search = &query

	if d.Search.RetryIn >= retryDamagedAfter {
		memory.Damaged = nil
	}
	switch failure := d.Search.Failure; {
	case order.Saved != nil:
		return d.searchInPlace(failure)
	case failure.IsZero():
		return conditions.False(dr.ReasonRestoring, "looking for the newest recovery point")
	case failure.Reason == string(dr.ReasonNewerFormat):
		return conditions.Stalled(dr.ReasonNewerFormat, "%s, or name an older point in spec.recoveryPoint and lose what was written since", failure.Message)
	case d.Offered != "":
		if d.report.Point = d.Offered; !memory.Damage.IsZero() {
			failure.Message += " (" + memory.Damage.Message + ")"
		}
		return failure
	case failure.Reason == string(dr.ReasonNotCrashConsistent), failure.Reason == string(dr.ReasonVolumeNotWhole):
		return failure
	case !memory.Damage.IsZero():
		return conditions.Stalled(dr.ReasonDataDamaged, "every eligible recovery point in reach is damaged: fix a store, or withdraw the action (%s)", memory.Damage.Message)
	default:
		return conditions.Stalled(dr.ReasonNoRecoveryPoint, "no whole recovery point of epoch %d is in reach, as before the first sync has finished: "+
			"wait for one, fix a store, or withdraw the action (%s)", order.Live.Epoch.Number, failure.Message)
	}
}

// refuseBase refuses a named point that would not bring back what its name promises.
func (o Observed) refuseBase() conditions.Condition {
	switch base, order := o.Base, o.order(); {
	case o.Group.Spec.Action != dr.ActionFailover || order.Point == "":
		return conditions.Condition{}
	case base.Empty() || (o.ownsObjects() && base.Objects == nil):
		return conditions.Stalled(dr.ReasonNoRecoveryPoint, "recovery point %s does not hold the application: name another in spec.recoveryPoint", base.ID)
	case base.ID.Before(order.NewestKnown) && !base.HasPast():
		return conditions.Stalled(dr.ReasonNoRecoveryPoint,
			"mirrored volumes can't be rolled back to recovery point %s: remove spec.recoveryPoint, or name the newest, %s", base.ID, order.NewestKnown)
	case o.hasSuccessor(base.ID) && mixesMethods(base.Record) && !o.Group.Spec.Accept.Has(lifeboatv1.GapNotCrashConsistent):
		return conditions.Stalled(dr.ReasonNotCrashConsistent, "recovery point %s is not the newest, and %s: remove spec.recoveryPoint, or %s", base.ID, mixedInstants, acceptMix)
	default:
		return conditions.Condition{}
	}
}

// hasSuccessor also asks the standby's own status, since the hub does not count points that are not crash-consistent.
func (o Observed) hasSuccessor(point dr.PointID) bool {
	held := o.Group.Status.HeldPoint
	return point.Before(o.order().NewestKnown) || (held != nil && point.Before(held.ID))
}

// awaitResync searches again once the primary has committed a newer point, which may prove that a mirror's resync has finished.
func (d *decision) awaitResync() {
	if d.report.Pending.Reason != string(dr.ReasonVolumeNotWhole) || d.order().Point != "" {
		return
	}
	d.follow()
	if newest := d.Newest; newest.Record != nil && d.Base.ID.Before(newest.ID) && d.plan.Memory.NewerPoint.Before(newest.ID) {
		d.plan.Memory.NewerPoint, d.plan.DropPoint = newest.ID, true
		d.requeue(time.Millisecond)
	}
}

// tryAnotherCopy searches again if another store or an older point may get past a failure. It waits for running movers first.
func (d *decision) tryAnotherCopy(failure conditions.Condition) {
	memory, verify := &d.plan.Memory, d.Jobs[VerifyObjects]
	backoff := verify.RetryIn
	for _, restore := range d.plan.Restores {
		backoff = max(backoff, d.Restores[restore.Volume.Claim.UID].RetryIn)
	}
	damaged := failure.Reason == string(dr.ReasonDataDamaged)
	if !damaged && (failure.Reason != string(dr.ReasonStoreFailed) || backoff == 0) {
		return
	}
	if d.plan.Restores, d.plan.Jobs = nil, nil; d.MoversRunning() || verify.Running {
		return
	}
	if d.plan.DropPoint = true; memory.Held.Record == d.Base.Record {
		memory.Held = recoverypoint.Found{}
	}
	if !damaged {
		memory.FailingStore = d.Base.Store
		d.requeue(backoff)
		return
	}
	if memory.Damaged = append(slices.Clone(memory.Damaged), d.Base.Copy()); memory.Damage.IsZero() {
		memory.Damage = failure
	}
	d.report.Pending.Stalled = false
	d.requeue(time.Millisecond)
}
