package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
)

const (
	// actionDelay spares an action a regular sync that its next step would only cut short.
	actionDelay = 10 * time.Second
	// storeRetry is how soon a failed store is tried again once the hub has changed one.
	storeRetry = 15 * time.Second
	// A new primary's first sync waits until no other application's takeover has gone on for takeoverPause, but
	// at most for longestYield. With a shorter interval than that, both shrink in proportion.
	takeoverPause = 10 * time.Second
	longestYield  = 5 * time.Minute
	// firstPodGrace is how long a new PVC may wait for its first pod before it counts as unused.
	firstPodGrace = 10 * time.Second
)

// syncRegularly commits a point every interval, or whenever all mirrors have synced anew,
// unless something is in the way. It returns why the application is not replicated.
func (d *decision) syncRegularly(obstacle conditions.Condition) conditions.Condition {
	if peer := d.order().Peer; peer != nil && peer.Resyncing && d.plan.Memory.PeerResync.IsZero() {
		d.plan.Memory.PeerResync = d.Now
	}
	d.plan.CancelSync = d.Sync.Uploading && !d.stillReadable(d.Sync.Newest)
	if obstacle = cmp.Or(obstacle, d.incomplete()); obstacle.IsZero() && d.syncDue() {
		d.beginPoint(summarizeMirrors(d.report.Members), false)
	}
	d.reportStores()
	if !obstacle.IsZero() {
		return obstacle
	}
	return cmp.Or(d.staleness(), d.Sync.Incomplete, d.inconsistency())
}

// inconsistency says why a failover would not take the newest point that has left the site.
func (d *decision) inconsistency() conditions.Condition {
	if point := cmp.Or(d.newestHeld(d.offSite), d.newestHeld(anyStore)); point != nil && !d.restorable(point) {
		return conditions.Stalled(dr.ReasonNotCrashConsistent, "%s", point.Inconsistency)
	}
	return conditions.Condition{}
}

// restorable reports whether a failover takes the point without a person's naming it.
func (d *decision) restorable(point *Point) bool {
	return !point.NotCrashConsistent || d.Group.Spec.Accept.Has(lifeboatv1.GapNotCrashConsistent)
}

func anyStore(string) bool { return true }

// syncWhileRunning keeps an application protected that runs on during an action, as when its site is cut off from the hub.
func (d *decision) syncWhileRunning() {
	running := d.anyVolume(func(v *volume.Volume) bool { return v.Running })
	if d.ownsObjects() {
		running = d.Namespaces.All(workload.Serving)
	}
	unsettled := func(v *volume.Volume) bool { return !v.Protected() || v.Annotations.Parked || v.Displaced }
	switch {
	case !running || d.plan.Stop != nil || slices.ContainsFunc(d.report.Members, unsettled):
		d.plan.CancelSync = d.Sync.Uploading && !d.Sync.Newest.Final
	case !d.plan.Outdated() && d.dueOrRequeue(d.Since.Add(actionDelay)):
		d.syncRegularly(conditions.Condition{})
	}
}

// incomplete says why the volumes don't make a whole point.
func (d *decision) incomplete() conditions.Condition {
	members, set := d.report.Members, d.Volumes
	// The first point must not pass for the whole application while part of it is still to come.
	firstPoint := d.Sync.Newest == nil && d.Group.Status.LastGroupSync == nil && d.order().Live.BasePoint == ""
	// A PVC that no pod uses may never be bound. It has no data, and travels as one of the application's objects.
	unused := len(members) == 0 && !set.UnusedSince.IsZero() && d.dueOrRequeue(set.UnusedSince.Add(firstPodGrace))
	switch unbound := strings.Join(set.Unbound, ", "); {
	case unused && !d.ownsObjects():
		return conditions.False(dr.ReasonPVCsUnused, "no pod uses PVC %s, whose StorageClass makes a volume only on first use: "+
			"there is nothing to replicate until a pod does", unbound)
	case !unused && unbound != "" && (len(members) == 0 || (firstPoint && set.Provisioning)):
		return conditions.False(dr.ReasonWaitingForSync, "waiting for PVC %s to be bound: if that lasts, see its Events", unbound)
	}
	if len(members) == 0 && (!d.ownsObjects() || len(set.Unprotected) > 0) {
		return conditions.False(dr.ReasonNoPVCs, "no PVC in namespace %s matches the selector %q: label the application's PVCs",
			strings.Join(d.Group.Namespaces(), " or "), metav1.FormatLabelSelector(&d.Group.Spec.PVCSelector))
	}
	return firstOf(members, (*volume.Volume).NotReadyForPoint)
}

func (d *decision) syncDue() bool {
	sync, members, interval := d.Sync, d.report.Members, Interval(d.Group)
	if !d.hasData(members) {
		if sync.Newest == nil || !sync.Newest.records(members) {
			return true
		}
		// Mirrors sync at their own times, so a few syncs are gathered into one point.
		return summarizeMirrors(members).CaptureTime.After(sync.Newest.CaptureTime.Time) && d.dueOrRequeue(sync.Began.Add(interval/4))
	}
	storeFailed := slices.ContainsFunc(d.Group.Spec.S3Profiles, func(name string) bool { return !sync.Stores[name].Failure.IsZero() })
	switch {
	case sync.Uploading:
		return false
	case sync.Newest == nil && d.order().Step == dr.StepHold:
		return d.dueOrRequeue(d.Since.Add(actionDelay))
	case sync.Newest == nil && !d.OtherTakeover.IsZero():
		// Its snapshots and movers would compete with applications that are still down.
		longest := min(interval, longestYield)
		return d.dueOrRequeue(d.OtherTakeover.Add(longest/(longestYield/takeoverPause))) || d.dueOrRequeue(d.Since.Add(longest))
	case !sync.RetryAt.IsZero():
		return d.dueOrRequeue(sync.RetryAt)
	case sync.Newest == nil || !slices.Equal(sync.Newest.PVs, pvsOf(members)) || sync.Newest.Regrouping() != slices.ContainsFunc(members, (*volume.Volume).Regrouping):
		return true
	case slices.ContainsFunc(d.newStores(), func(name string) bool { return sync.Stores[name] == StoreState{} }):
		return d.dueOrRequeue(sync.Began.Add(min(interval, storeRetry)))
	case sync.StoresChanged && storeFailed:
		return d.dueOrRequeue(sync.Began.Add(min(interval, storeRetry)))
	default:
		return d.dueOrRequeue(sync.Began.Add(interval))
	}
}

// commitFinalPoint returns the point that holds all of a stopped application's writes, once a store has it.
func (d *decision) commitFinalPoint() (dr.PointID, conditions.Condition) {
	sync, committing := d.Sync, conditions.False(dr.ReasonUploading, "committing the final point")
	isFinal := sync.Newest != nil && sync.Newest.Final
	current := isFinal && sync.Newest.records(d.report.Members)
	switch {
	case sync.Uploading:
		d.plan.CancelSync = !isFinal || !d.stillReadable(sync.Newest)
	case !isFinal || ((!current || !sync.RetryAt.IsZero()) && d.dueOrRequeue(sync.RetryAt)):
		d.beginPoint(dr.Point{}, true)
	}
	holders, undecided := d.reportStores()
	switch offSite := d.report.OffSite; {
	case !current:
		return "", committing
	case (offSite != nil && offSite.ID == d.Sync.Newest.ID) || (holders > 0 && undecided == 0):
		return d.Sync.Newest.ID, conditions.Condition{}
	case undecided > 0:
		return "", committing
	default:
		return "", conditions.Stalled(d.report.Unrecorded.Reason, "no store has the final point: %s", d.report.Unrecorded.Message)
	}
}

// beginPoint numbers a point by the clock, so that a restart does not reuse a key.
func (d *decision) beginPoint(summary dr.Point, final bool) {
	var last dr.PointID
	if d.Sync.Newest != nil {
		last = d.Sync.Newest.ID
	} else if sync := d.Group.Status.LastGroupSync; sync != nil {
		last = sync.ID
	}
	_, sequence := last.Split()
	summary.ID = dr.NewPointID(d.order().Live.Epoch, max(sequence+1, d.Now.UnixMilli()))
	if final && d.savesPresent() {
		summary.KeepUntil = new(metav1.NewTime(d.Now.Add(dr.UndoWindow).Truncate(time.Second)))
	}
	members := d.report.Members
	point := d.newPoint(summary, members)
	if point.Final = final; !point.HasData && point.CaptureTime.IsZero() {
		point.CaptureTime = metav1.NewTime(d.Now.Truncate(time.Second))
	}
	// Both times are of this site, so the peer's clock plays no part.
	resync := d.plan.Memory.PeerResync
	point.AfterResync = !resync.IsZero() && summarizeMirrors(members).CaptureTime.After(resync)
	d.plan.Sync, d.Sync.Newest = &Upload{Point: point, Volumes: members, Objects: d.ownsObjects()}, point
}

// reportStores counts the stores that hold the newest point, and those that have neither taken nor refused it yet.
func (d *decision) reportStores() (holders, undecided int) {
	newest, unrecorded := d.Sync.Newest, &d.report.Unrecorded
	if newest == nil {
		*unrecorded = conditions.False(dr.ReasonWaitingForSync, "there is no recovery point yet")
		return 0, 0
	}
	d.plan.Commit = !newest.HasData
	for _, name := range d.Group.Spec.S3Profiles {
		switch store := d.Sync.Stores[name]; {
		case !d.inForce(name):
		case store.Held != nil && store.Held.ID == newest.ID:
			holders++
		case !store.Failure.IsZero():
			*unrecorded = store.Failure
		default:
			if undecided++; store.Held == nil {
				*unrecorded = cmp.Or(*unrecorded, conditions.False(dr.ReasonUploading, "committing a point to store %s", name))
			}
		}
	}
	if point := d.newestHeld(d.offSite); point != nil && d.restorable(point) {
		d.report.OffSite = &point.Point
	}
	return holders, undecided
}

// staleness says why no store holds a recent point of all the members.
func (d *decision) staleness() conditions.Condition {
	last := d.newestHeld(anyStore)
	if last == nil || !slices.Equal(last.PVs, pvsOf(d.report.Members)) {
		return cmp.Or(d.report.Unrecorded, conditions.False(dr.ReasonWaitingForSync, "waiting for the first point with all volumes"))
	}
	if d.Group.Spec.Sync != nil && !last.HasData {
		return conditions.Condition{} // Shared storage does not sync, so nothing is due.
	}
	if !d.dueOrRequeue(last.CaptureTime.Add(dr.LateAfter(max(Interval(d.Group), d.Group.Spec.Async.SchedulingInterval.Duration())))) {
		return conditions.Condition{}
	}
	return cmp.Or(d.report.Unrecorded, conditions.False(dr.ReasonSyncOverdue,
		"no sync has completed since %s: check the peer, and the storage's mirroring or the movers", last.CaptureTime.UTC().Format(time.RFC3339)))
}

// newestHeld is the newest point that one of the chosen stores holds.
func (d *decision) newestHeld(chosen func(store string) bool) (newest *Point) {
	for _, name := range d.Group.Spec.S3Profiles {
		if held := d.Sync.Stores[name].Held; held != nil && d.inForce(name) && chosen(name) && (newest == nil || newest.ID.Before(held.ID)) {
			newest = held
		}
	}
	return newest
}

// offSite also holds for a policy's only store, which belongs to neither site.
func (o Observed) offSite(store string) bool {
	return store != o.order().LocalStore || len(o.Group.Spec.S3Profiles)-len(o.newStores()) == 1
}

// departuresUnrecorded reports whether a failover no longer needs any volume that has left the application.
func (d *decision) departuresUnrecorded() bool {
	goal := d.plan.Goal
	if !d.ownsObjects() && !d.anyVolume(func(v *volume.Volume) bool { return v.Member(goal) }) {
		return true // No further point will be made.
	}
	held := d.newestHeld(d.offSite)
	return held != nil && !d.anyVolume(func(v *volume.Volume) bool {
		return v.Departed(goal) && !v.Member(goal) && (slices.Contains(held.PVs, v.PV.UID) || slices.Contains(d.Sync.Newest.PVs, v.PV.UID))
	})
}

// regroupingAnnounced reports whether a failover would learn that a mirror group is being changed.
func (d *decision) regroupingAnnounced() bool {
	held := d.newestHeld(d.offSite)
	return held != nil && held.Regrouping() && d.Sync.Newest.Regrouping()
}

// stillReadable reports whether movers can mount all of a point's volumes. An upload would wait for ever for one that has gone.
func (d *decision) stillReadable(point *Point) bool {
	for i, pv := range point.PVs {
		readable := func(v *volume.Volume) bool { return v.PV.UID == pv && v.ByMover() && v.Mountable() }
		if point.Volumes[i].Method == dr.MethodMover && !slices.ContainsFunc(d.report.Members, readable) {
			return false
		}
	}
	return true
}
