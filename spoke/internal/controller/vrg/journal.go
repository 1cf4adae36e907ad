package vrg

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// syncSlack is how much later than two intervals a sync counts as overdue.
const syncSlack = 30 * time.Second

// sharedPace stands in for the interval that a synchronous policy lacks.
const sharedPace = time.Minute

// journal commits a primary's recovery points to every store.
type journal struct {
	scope *scope
	group *dr.VolumeReplicationGroup

	// newest is the point that the stores are being given.
	newest   *draft
	drafted  time.Time
	holdings map[string]*holding
	rounds   rounds
	hooks    *quiescer
	// peerResync is when this process first heard that the standby's resyncs had begun.
	peerResync time.Time
	// firstSync is the mirrors' oldest sync when this order first saw one.
	firstSync time.Time
	// namespaces are as the next point is to have them.
	namespaces []metav1.ObjectMeta
}

// draft is a point with the PVs that it covers.
type draft struct {
	recoverypoint.Record
	pvs []types.UID
	// shipped means that a round commits it.
	shipped bool
}

// holding is one store's progress. Each goes at its own pace.
type holding struct {
	upload job[*draft]
	held   *draft
	// err is the last failure. It stands until the store takes a point.
	err error
}

func (j *journal) holding(store string) *holding {
	if j.holdings[store] == nil {
		j.holdings[store] = &holding{upload: job[*draft]{scope: j.scope}}
	}
	return j.holdings[store]
}

// protect commits a point every interval, or whenever all mirrors have synced anew.
func (j *journal) protect(set volume.Set, goal volume.Goal, found *findings) {
	j.collect(found.members)
	found.unreplicated = cmp.Or(found.lack, j.incomplete(set, found.members))
	if found.lack != nil && !found.lack.blocked && goal.Order.Step == dr.StepHold {
		found.lack = nil // Draining will wait for whatever this is.
	}
	if found.unreplicated == nil {
		if needsRounds(j.group, found.members) {
			j.shipWhenDue(goal, found)
		} else {
			found.recheck = sooner(found.recheck, j.draftSynced(found.members, goal.Now))
		}
	}
	_, undecided := j.assess(found)
	found.committing = undecided > 0 && !j.newest.shipped
	if found.unreplicated == nil {
		found.unreplicated = cmp.Or(j.staleness(goal.Now, found), j.rounds.flaw)
	}
}

// incomplete says why the volumes don't make a whole point.
func (j *journal) incomplete(set volume.Set, members []*volume.Volume) *lack {
	// The first point must not pass for the whole application while part of it is still to come.
	firstPoint := j.newest == nil && j.group.Status.LastGroupSync == nil && j.group.Spec.Order.Live.BasePoint == ""
	if len(set.Unbound) > 0 && (len(members) == 0 || (firstPoint && set.Provisioning)) {
		return &lack{reason: dr.ReasonWaitingForSync, message: "waiting for PVC " + strings.Join(set.Unbound, ", ") + " to be bound"}
	}
	if len(members) == 0 && (j.group.Spec.KubeObjectProtection == nil || len(set.Unprotected) > 0) {
		return &lack{reason: dr.ReasonNoPVCs, message: fmt.Sprintf("no PVC in namespace %s matches the selector %q: label the application's PVCs",
			strings.Join(j.group.Namespaces(), " or "), metav1.FormatLabelSelector(&j.group.Spec.PVCSelector))}
	}
	for _, v := range members {
		if lack := unready(v); lack != nil {
			return lack
		}
	}
	return nil
}

func unready(v *volume.Volume) *lack {
	if why := v.NotReadyForPoint(); !why.IsZero() {
		return &lack{reason: dr.Reason(why.Reason), message: why.Message}
	}
	return nil
}

// staleness says why no store holds a recent point of all the members.
func (j *journal) staleness(now time.Time, found *findings) *lack {
	last := j.best(func(string) bool { return true })
	if last == nil || !slices.Equal(last.pvs, pvsOf(found.members)) {
		return cmp.Or(found.unrecorded, &lack{reason: dr.ReasonWaitingForSync, message: "waiting for the first point with all volumes"})
	}
	if j.group.Spec.Sync != nil && !last.shipped {
		return nil // Nothing syncs, so nothing is due.
	}
	if due := last.CaptureTime.Add(2*max(j.interval(), j.group.Spec.Async.SchedulingInterval.Duration()) + syncSlack).Sub(now); due > 0 {
		found.recheck = sooner(found.recheck, due)
		return nil
	}
	return cmp.Or(found.unrecorded, &lack{reason: dr.ReasonSyncOverdue, message: fmt.Sprintf(
		"no sync has completed since %s: check the peer, and the storage's mirroring or the movers", last.CaptureTime.UTC().Format(time.RFC3339))})
}

// conclude commits the final point, once the volumes are drained.
func (j *journal) conclude(goal volume.Goal, found *findings) {
	if j.collect(found.members); found.lack != nil {
		return
	}
	stale := j.newest == nil || !equality.Semantic.DeepEqual(j.newest.Volumes, recorded(found.members))
	if !needsRounds(j.group, found.members) {
		if stale {
			j.draft(dr.Point{CaptureTime: metav1.NewTime(goal.Now.Truncate(time.Second))}, found.members, goal.Now)
		}
	} else if stale || j.rounds.failed() {
		j.shipAfter(j.rounds.retryAt, goal, found)
	}
	holders, undecided := j.assess(found)
	switch away := j.best(j.offSite); {
	case stale:
		found.lack = &lack{reason: dr.ReasonUploading, message: "committing the final point"}
	case (away != nil && away.ID == j.newest.ID) || (holders > 0 && undecided == 0):
		found.point = j.newest.ID
	case undecided > 0:
		found.lack = &lack{reason: dr.ReasonUploading, message: "committing the final point"}
	default:
		found.lack = &lack{reason: found.unrecorded.reason, message: "no store has the final point: " + found.unrecorded.message, blocked: true}
	}
}

// draft numbers a point by the clock, so that a restart does not reuse a key.
func (j *journal) draft(summary dr.Point, members []*volume.Volume, now time.Time) {
	var last dr.PointID
	if j.newest != nil {
		last = j.newest.ID
	} else if sync := j.group.Status.LastGroupSync; sync != nil {
		last = sync.ID
	}
	_, sequence := last.Split()
	summary.ID = dr.NewPointID(j.group.Spec.Order.Live.Epoch, max(sequence+1, now.UnixMilli()))
	j.newest, j.drafted = newDraft(j.group, summary, members), now
	j.newest.AfterResync = j.syncedAfterResync(members)
}

func newDraft(group *dr.VolumeReplicationGroup, summary dr.Point, members []*volume.Volume) *draft {
	live := group.Spec.Order.Live.DeepCopy()
	return &draft{pvs: pvsOf(members), shipped: needsRounds(group, members), Record: recoverypoint.Record{
		Point: summary, Volumes: recorded(members), Base: live.BasePoint, Live: live, History: group.Spec.Async.History.OrDefault(),
	}}
}

// needsRounds reports whether a point is more than a record.
func needsRounds(group *dr.VolumeReplicationGroup, members []*volume.Volume) bool {
	return group.Spec.KubeObjectProtection != nil || slices.ContainsFunc(members, (*volume.Volume).ByMover)
}

// assess drives every store towards the newest point. It counts those that hold
// it, and those that have neither taken nor refused it yet.
func (j *journal) assess(found *findings) (holders, undecided int) {
	if j.newest == nil {
		found.unrecorded = &lack{reason: dr.ReasonWaitingForSync, message: "there is no recovery point yet"}
		return 0, 0
	}
	for _, name := range j.group.Spec.S3Profiles {
		if !j.newest.shipped {
			found.recheck = sooner(found.recheck, j.uploadTo(name))
		}
		switch store := j.holding(name); {
		case store.held != nil && store.held.ID == j.newest.ID:
			holders++
		case store.err != nil:
			found.unrecorded = lackOf(store.err)
		default:
			undecided++
			if store.held == nil {
				found.unrecorded = cmp.Or(found.unrecorded, &lack{reason: dr.ReasonUploading, message: "committing a point to store " + name})
			}
		}
	}
	if away := j.best(j.offSite); away != nil {
		found.away = &away.Point
	}
	return holders, undecided
}

// best is the newest point that one of the chosen stores holds.
func (j *journal) best(chosen func(store string) bool) (best *draft) {
	for _, name := range j.group.Spec.S3Profiles {
		if held := j.holding(name).held; held != nil && chosen(name) && (best == nil || best.ID.Before(held.ID)) {
			best = held
		}
	}
	return best
}

// offSite also holds for a policy's only store, which belongs to neither site.
func (j *journal) offSite(store string) bool {
	return store != j.group.Spec.Order.LocalStore || len(j.group.Spec.S3Profiles) == 1
}

// omits reports whether a failover no longer needs any volume that has departed.
func (j *journal) omits(set volume.Set, goal volume.Goal) bool {
	if j.group.Spec.KubeObjectProtection == nil && !slices.ContainsFunc(set.Volumes, func(v *volume.Volume) bool { return v.Member(goal) }) {
		return true // No further point will be made.
	}
	away := j.best(j.offSite)
	return away != nil && !slices.ContainsFunc(set.Volumes, func(v *volume.Volume) bool {
		return v.Departed(goal) && (slices.Contains(away.pvs, v.PV.UID) || slices.Contains(j.newest.pvs, v.PV.UID))
	})
}

func (j *journal) interval() time.Duration { return pace(j.group) }

// pace is the time between points.
func pace(group *dr.VolumeReplicationGroup) time.Duration {
	interval := group.Spec.Async.SchedulingInterval.Duration()
	if protection := group.Spec.KubeObjectProtection; protection != nil {
		interval = sooner(interval, protection.CaptureInterval.Or(0))
	}
	return max(cmp.Or(interval, sharedPace), time.Second)
}

func recorded(members []*volume.Volume) []recoverypoint.Volume {
	volumes := make([]recoverypoint.Volume, len(members))
	for i, v := range members {
		volumes[i] = v.Recorded()
	}
	return volumes
}

func pvsOf(members []*volume.Volume) []types.UID {
	pvs := make([]types.UID, len(members))
	for i, v := range members {
		pvs[i] = v.PV.UID
	}
	return pvs
}
