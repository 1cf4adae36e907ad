package decide

import (
	"cmp"
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// standBy is done once nothing of an earlier epoch is left. It then keeps the waiting volumes at the newest point.
func (d *decision) standBy() {
	newest, memory := d.Newest, &d.plan.Memory
	defer d.follow()
	memory.PointInUse = false
	d.plan.Goal.Point, d.plan.Goal.Searching = newest.Record, newest.Record == nil && !newest.None
	if d.report.Catalog, d.report.Followed = newest.Catalog, newest.Record; newest.Record == nil {
		d.report.Catalog = d.Group.Status.RecoveryPoints
	}
	if d.haltsFor(d.provideNamespaces(newest.Record)) || d.haltsFor(d.retire((*volume.Volume).Next)) {
		return
	}
	if d.report.Unstarted = d.targetLacks(); newest.Record == nil {
		d.report.Unreplicated = cmp.Or(memory.Damage, newest.Unusable, conditions.False(dr.ReasonWaitingForSync, "no store has shown a recovery point yet"))
		return
	}

	pending, failure := d.restoreVolumes(newest.Found)
	var warmingUp conditions.Condition
	memory.Held = recoverypoint.Found{}
	switch {
	case failure.Reason == string(dr.ReasonDataDamaged):
		memory.Damaged, memory.Damage, memory.RestoreFailure = append(slices.Clone(memory.Damaged), newest.Copy()), failure, failure
		d.plan.DropPoint, d.plan.Restores = true, nil
	case pending.Stalled:
		memory.RestoreFailure = pending
	case d.plan.Outdated() || !pending.IsZero():
		if d.Group.Status.HeldPoint == nil || d.anyVolume((*volume.Volume).Empty) {
			warmingUp = pending
		}
	default:
		memory.Held = newest.Found
		if memory.RestoreFailure = (conditions.Condition{}); newest.HasPast() && newest.Unusable.IsZero() {
			d.report.Held = &newest.Point
		}
		if d.pastTheDamage() {
			memory.Damaged, memory.Damage = nil, conditions.Condition{}
		}
	}
	memory.PointInUse = d.plan.Outdated() || (!pending.IsZero() && !pending.Stalled)
	d.report.Unreplicated = cmp.Or(memory.Damage, memory.RestoreFailure, newest.Unusable, warmingUp,
		firstOf(d.Volumes.Volumes, promotionObstacle), d.podsRefused(newest.Volumes), firstOf(d.Volumes.Volumes, d.ownersChanged))
	d.report.Warning = cmp.Or(restoreWarning(d.Volumes), d.withheldLabels(newest.Record))
}

func (d *decision) follow() {
	d.plan.Follow = &recoverypoint.Query{Stores: d.Group.LocalFirst(), Live: *d.order().Live, Skip: d.plan.Memory.Damaged}
	if held := cmp.Or(d.report.Held, d.Group.Status.HeldPoint); held != nil && d.plan.Follow.Admits(*held) {
		d.plan.Follow.NewestKnown = held.ID
	}
}

// restoreVolumes takes every waiting volume one step towards a point. It returns what they wait for, and the failure of a mover.
func (d *decision) restoreVolumes(from recoverypoint.Found) (pending, failure conditions.Condition) {
	d.plan.From = from
	pending = d.advance((*volume.Volume).Restore)
	for _, v := range d.volumesWhere(func(v *volume.Volume) bool { return v.Restore(d.plan.Goal).Work != "" }) {
		node, ready := d.Volumes.FirstNode(v)
		if !ready {
			continue
		}
		d.plan.Restores = append(d.plan.Restores, Restore{v, node})
		if failed := d.Restores[v.Claim.UID].Failure; !failed.IsZero() && failure.Reason != string(dr.ReasonDataDamaged) {
			failure = conditions.Stalled(failed.Reason, "PVC %s, recovery point %s in store %s: %s", v.Name, from.ID, from.Store, failed.Message)
		}
	}
	return cmp.Or(failure, pending), failure
}

// pastTheDamage reports whether the point that the volumes hold is newer than every damaged copy in its store.
func (d *decision) pastTheDamage() bool {
	damaged, held := d.plan.Memory.Damaged, d.Newest
	return len(damaged) > 0 && (held.Store == d.order().LocalStore || held.Store == damaged[0].Store) &&
		!slices.ContainsFunc(damaged, func(c recoverypoint.Copy) bool { return c.Store == held.Store && !c.ID.Before(held.ID) })
}

// promotionObstacle finds what would stop a promotion, before a relocation stops the application.
func promotionObstacle(v *volume.Volume) conditions.Condition {
	return cmp.Or(v.Unobstructed().Condition, v.Reachable().Condition, v.OnUnknownNode())
}

func restoreWarning(set volume.Set) string {
	for _, v := range set.Volumes {
		if replica := v.Annotations.Replica; v.Wanted != nil && replica != nil && replica.Warning != "" {
			return "PVC " + v.Name + ": " + replica.Warning
		}
	}
	return ""
}
