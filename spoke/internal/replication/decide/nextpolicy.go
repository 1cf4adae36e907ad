package decide

import (
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// NextPolicy is what this cluster has for the policy that the application changes to.
type NextPolicy struct {
	MirrorClasses []dr.MirrorClass
	// Unsnapshotted has a PVC of each driver that would lose its VolumeSnapshotClass.
	Unsnapshotted []string
	// GroupClassFailure says why group snapshots would fail.
	GroupClassFailure string
}

func (o Observed) newStores() []string {
	if o.Group.Spec.Next == nil {
		return nil
	}
	return o.Group.Spec.Next.NewStores
}

// inForce reports whether a store's points count. Those of a new store don't, since no standby of the policy in force reads it.
func (o Observed) inForce(store string) bool { return !slices.Contains(o.newStores(), store) }

// nextPolicyReady says whether the application would be as well protected under its next policy, from the first moment.
func (d *decision) nextPolicyReady() conditions.Condition {
	next := d.Group.Spec.Next
	if next == nil {
		return conditions.Condition{}
	}
	interval := next.Async.SchedulingInterval.Duration()
	for _, v := range d.report.Members {
		if v.GroupSlowerThan(interval) {
			return conditions.Stalled(dr.ReasonPolicyRefused, "PVC %s is in a mirror group, whose interval can't be shortened while it is mirrored", v.Name)
		}
	}
	switch {
	case len(d.Next.Unsnapshotted) > 0:
		return conditions.Stalled(dr.ReasonPolicyRefused, "its volumeSnapshotClassSelector matches no class for PVC %s, which would be read without a snapshot: label a class",
			slices.Min(d.Next.Unsnapshotted))
	case d.Next.GroupClassFailure != "":
		return conditions.Stalled(dr.ReasonPolicyRefused, "%s", d.Next.GroupClassFailure)
	case d.Sync.Newest == nil && d.Group.Status.LastGroupSync == nil && d.order().Live.BasePoint == "":
		return conditions.True(dr.ReasonReady, "there is no recovery point to keep up with")
	}
	// A mirror gets its new schedule only afterwards, and shared storage has none.
	timed := interval > 0 && !slices.ContainsFunc(d.report.Members, (*volume.Volume).Mirrored)
	recent := func(point *Point) bool {
		return point != nil && (!timed || d.Now.Sub(point.CaptureTime.Time) < dr.LateAfter(interval))
	}
	promised := d.newestHeld(d.offSite)
	for _, name := range next.NewStores {
		switch store := d.Sync.Stores[name]; {
		case !store.Failure.IsZero():
			return conditions.False(store.Failure.Reason, "%s", store.Failure.Message)
		case !recent(store.Held), promised != nil && store.Held.ID.Before(promised.ID):
			return conditions.False(dr.ReasonChangingPolicy, "waiting for the newest recovery point to reach store %s", name)
		}
	}
	if timed && interval < d.Group.Spec.Async.SchedulingInterval.Duration() && len(next.NewStores) == 0 && !recent(promised) {
		return conditions.False(dr.ReasonChangingPolicy, "waiting for a sync to leave the site within the new interval of %s", next.Async.SchedulingInterval)
	}
	return conditions.True(dr.ReasonReady, "")
}
