package volume

import (
	"errors"
	"strings"
	"testing"
	"time"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

var (
	earlierEpoch = dr.Epoch{Number: 1, ID: "aa"}
	imageGone    = mirror(replicationv1.Secondary, "False", "True", "False")
)

func resyncFailed(v *Volume, g *Goal) {
	imageGone(v, g)
	v.Replication.Status.Conditions[0].Reason = replicationv1.FailedToResync
}

// basePoint is the point from which the live epoch started, and livePoint one that its primary has committed since.
func basePoint(v *Volume, g *Goal) {
	g.Point = &recoverypoint.Record{Point: dr.Point{ID: dr.NewPointID(earlierEpoch, 1)}, Volumes: []recoverypoint.Volume{v.Recorded()}}
	g.Order.Live.BasePoint = g.Point.ID
}

func livePoint(v *Volume, g *Goal) {
	g.Point = &recoverypoint.Record{Point: dr.Point{ID: dr.NewPointID(liveEpoch, 1)}, Volumes: []recoverypoint.Volume{v.Recorded()}}
}

func resyncNoted(v *Volume, _ *Goal)     { v.Annotations.Resync = &Resync{Since: liveEpoch} }
func followed(v *Volume, _ *Goal)        { v.Annotations.Resync = &Resync{Since: liveEpoch, Followed: true} }
func afterResync(_ *Volume, g *Goal)     { g.Point.AfterResync = true }
func withoutIt(_ *Volume, g *Goal)       { g.Point.Volumes = nil }
func searching(_ *Volume, g *Goal)       { g.Searching = true }
func afterWithdrawal(_ *Volume, g *Goal) { g.Order.Live.Cause = dr.CauseKeep }
func droppedLater(v *Volume, _ *Goal)    { v.Annotations.DroppedAt = dr.NewPointID(liveEpoch, 1) }
func justFailed(v *Volume, _ *Goal)      { v.Replication.Status.Conditions[0].LastTransitionTime.Time = now }
func synced(v *Volume, _ *Goal)          { v.Replication.Status.LastSyncTime = &metav1.Time{Time: now} }
func mirrorDeleted(v *Volume, _ *Goal)   { v.Replication.DeletionTimestamp = &metav1.Time{Time: now} }
func promotedSince(v *Volume, _ *Goal)   { v.Annotations.PromotedAt = now.Add(time.Second) }

func primarySilent(_ *Volume, g *Goal) { g.Order.PrimarySilent = true }

func primarySynced(_ *Volume, g *Goal) { g.Order.PrimarySynced = true }

func parkedByHand(v *Volume, _ *Goal) {
	err := writeAnnotations(v.PV, v.Annotations)
	v.PV.Annotations[parkedAnnotation] = "true"
	annotations, readErr := readAnnotations(v.PV)
	if v.Annotations = annotations; err != nil || readErr != nil {
		panic(errors.Join(err, readErr))
	}
}

func renamed(peerHandle string) change {
	return func(v *Volume, _ *Goal) { v.Wanted.PV.Spec.CSI.VolumeHandle, v.Wanted.PeerHandle = "own", peerHandle }
}

func destination(status metav1.ConditionStatus) change {
	return func(v *Volume, _ *Goal) {
		v.Replication.Status.Conditions = append(v.Replication.Status.Conditions, metav1.Condition{Type: destinationCondition, Status: status})
	}
}

// outcome names a decision: its move or its reason, and what is special about it.
func outcome(v *Volume, goal Goal) string {
	var got Decision
	if goal.Order.Step == dr.StepPromote {
		got = v.Obstacle(goal)
	}
	if got.Settled() {
		got = v.Next(goal)
	}
	switch {
	case got.Condition.Stalled:
		return "blocked by " + got.Condition.Reason
	case got.Move != AnnotatePV:
		return string(got.Move) + got.Condition.Reason
	case got.Annotations.DroppedAt != "":
		return "drop"
	case got.Annotations.Parked:
		return "park"
	case got.Annotations.Resync != nil && got.Annotations.Resync.Followed:
		return "note a resync that needs a later sync"
	case got.Annotations.Resync != nil:
		return "note a resync"
	default:
		return "note a promotion"
	}
}

func TestAMirrorIsWholeOnlyWhenItsPrimarySaysSo(t *testing.T) {
	type with = []change
	const notWhole, refused = "VolumeNotWhole", "blocked by VolumeNotWhole"
	for _, c := range []struct {
		name    string
		step    dr.Step
		changes with
		want    string
	}{
		{"nothing is discarded before the stores have answered", dr.StepStandby, with{searching}, notWhole},
		{"but stores without a point do not stop a resync", dr.StepStandby, nil, "note a resync"},
		{"a withdrawn promotion's target has followed this primary", dr.StepStandby, with{afterWithdrawal}, "note a resync that needs a later sync"},
		{"a drained source may have", dr.StepStandby, with{justDemoted}, "note a resync that needs a later sync"},
		{"even if it was promoted again", dr.StepStandby, with{withdrawn}, "note a resync that needs a later sync"},
		{"and so may one whose resync an older agent began", dr.StepStandby, with{resyncing, autoResync, livePoint}, "note a resync that needs a later sync"},

		{"a failed resync passes by itself", dr.StepStandby, with{resyncFailed, autoResync, resyncNoted, livePoint, hoursLater}, notWhole},
		{"so does the absence of its image", dr.StepStandby, with{imageGone, autoResync, resyncNoted, hoursLater}, notWhole},
		{"resyncing proves nothing", dr.StepStandby, with{resyncing, autoResync, resyncNoted}, notWhole},
		{"nor does the base point", dr.StepStandby, with{resyncing, autoResync, resyncNoted, basePoint}, notWhole},
		{"the new primary's first point does", dr.StepStandby, with{resyncing, autoResync, resyncNoted, livePoint}, "park"},
		{"and so does the hub's word", dr.StepStandby, with{resyncing, autoResync, resyncNoted, basePoint, primarySynced}, "park"},
		{"unless the sync may be an earlier one", dr.StepStandby, with{resyncing, autoResync, followed, basePoint, primarySynced}, notWhole},
		{"but not with an old status", dr.StepStandby, with{resyncing, autoResync, resyncNoted, livePoint, oldStatus}, notWhole},
		{"nor if its sync may be from before the resync", dr.StepStandby, with{resyncing, autoResync, followed, livePoint}, notWhole},
		{"until a point says that it is not", dr.StepStandby, with{resyncing, autoResync, followed, livePoint, afterResync}, "park"},
		{"which an earlier resync's point does not", dr.StepStandby, with{resyncing, autoResync, followed, basePoint, afterResync}, notWhole},
		{"a relocation's source is whole", dr.StepStandby, with{resyncing, afterRelocation}, "park"},
		{"a parked secondary loses its VolumeReplication", dr.StepStandby, with{resyncing, parked}, string(DeleteMirror)},
		{"without waiting for the storage", dr.StepStandby, with{resyncing, parked, mirrorDeleted}, string(AbandonMirror)},

		{"a volume that the primary lacks is not discarded", dr.StepStandby, with{basePoint, withoutIt}, string(DemoteMirror)},
		{"but parked", dr.StepStandby, with{justDemoted, basePoint, withoutIt}, "drop"},
		{"also in the middle of a resync", dr.StepStandby, with{resyncFailed, autoResync, resyncNoted, livePoint, withoutIt}, "drop"},
		{"a withdrawal's base point does not list all", dr.StepStandby, with{basePoint, withoutIt, afterWithdrawal, restored, resyncNoted}, string(ResyncMirror)},
		{"but all that were made here", dr.StepStandby, with{basePoint, withoutIt, afterWithdrawal}, string(DemoteMirror)},
		{"nothing is discarded for a primary that is silent", dr.StepStandby, with{basePoint, primarySilent}, notWhole},

		{"a failover back is refused during the resync", dr.StepPromote, with{resyncing, autoResync, resyncNoted, basePoint}, refused},
		{"and goes on from a point that proves it", dr.StepPromote, with{resyncing, autoResync, resyncNoted, livePoint}, "park"},
		{"taking autoResync off does not help", dr.StepPromote, with{resyncFailed, resyncNoted, basePoint, named}, refused},
		{"nor does deleting the VolumeReplication", dr.StepPromote, with{noMirror, resyncNoted, basePoint, named}, refused},
		{"nor parking it by hand", dr.StepPromote, with{resyncing, autoResync, resyncNoted, parkedByHand, basePoint, named}, refused},
		{"which does not end a standby's wait either", dr.StepStandby, with{resyncing, autoResync, followed, parkedByHand, livePoint}, notWhole},
		{"a PV with the peer's handle is the same disk", dr.StepPromote, with{claimGone, parked, basePoint, renamed("disk")}, "note a promotion"},
		{"but none with a third", dr.StepPromote, with{claimGone, parked, basePoint, renamed("third")}, "blocked by PVCConflict"},
		{"a dropped volume serves no older point", dr.StepPromote, with{claimGone, parked, droppedLater, basePoint}, refused},
		{"a split brain that nobody discarded may be accepted", dr.StepPromote, with{resyncFailed, basePoint, named}, "note a promotion"},
		{"no other step promotes a partial copy", dr.StepKeep, with{resyncing, autoResync, resyncNoted}, refused},

		{"a drain is not done while the source follows", dr.StepDrain, with{resyncing}, "Demoting"},
		{"and waits out a failed resync", dr.StepDrain, with{resyncFailed, hoursLater}, "Demoting"},
		{"a withdrawal forgets the syncs from before the drain", dr.StepKeep, with{justDemoted, synced}, "note a promotion"},
		{"and then promotes", dr.StepKeep, with{justDemoted, synced, promotedSince}, string(PromoteMirror)},
		{"a failed promotion is tried again", dr.StepPromote, with{restored, failed, justFailed}, "Promoting"},
		{"before it needs a person", dr.StepPromote, with{restored, failed, justFailed, hoursLater}, "blocked by StorageFailed"},

		{"the peer's handle is noted", dr.StepServe, with{destination("True")}, string(NotePeerHandle)},
		{"and awaited before a demotion", dr.StepDrain, with{destination("False")}, "WaitingForSync"},
		{"but not by a promotion", dr.StepPromote, with{restored, destination("False")}, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			v, goal := usual(c.step, append(c.changes, lastWritesKept)...)
			if got := outcome(v, goal); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if message := v.Next(goal).Condition.Message; strings.Contains(message, parkedAnnotation) {
				t.Errorf("%q advises parking", message)
			}
		})
	}
}

func TestWhichSyncsCount(t *testing.T) {
	for name, c := range map[string]struct {
		changes []change
		counts  bool
	}{
		"one of a primary":                 {[]change{synced}, true},
		"one from before the promotion":    {[]change{synced, promotedSince}, false},
		"one that a secondary has kept":    {[]change{resyncing, synced}, false},
		"one to a copy whose name is lost": {[]change{synced, destination("True")}, false},
	} {
		if v, _ := usual(dr.StepServe, c.changes...); (v.LastSync() != nil) != c.counts {
			t.Errorf("%s: got %v", name, v.LastSync())
		}
	}
}

func TestALaterSyncIsAskedForOnlyOnceEveryResyncHasBegun(t *testing.T) {
	volume := func(changes ...change) *Volume {
		v, _ := usual(dr.StepStandby, changes...)
		return v
	}
	begun := volume(resyncing, autoResync, followed)
	for name, c := range map[string]struct {
		volumes []*Volume
		want    bool
	}{
		"all have begun":         {[]*Volume{begun, volume(resyncing, autoResync, resyncNoted), volume(parked)}, true},
		"none needs it":          {[]*Volume{volume(resyncing, autoResync, resyncNoted)}, false},
		"one is still in use":    {[]*Volume{begun, volume(inUse)}, false},
		"one has yet to discard": {[]*Volume{begun, volume(resyncing, autoResync, followed, oldStatus)}, false},
	} {
		if got := (Set{Volumes: c.volumes}).Resyncing(); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
