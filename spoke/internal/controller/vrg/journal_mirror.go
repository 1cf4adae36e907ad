package vrg

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

// draftSynced drafts a point if the mirrors or their oldest sync have changed.
// Volumes sync at their own times, so it may say to come back for that later.
func (j *journal) draftSynced(members []*volume.Volume, now time.Time) time.Duration {
	summary := summarize(members)
	if j.newest != nil && equality.Semantic.DeepEqual(j.newest.Volumes, recorded(members)) {
		if !j.newest.CaptureTime.Before(&summary.CaptureTime) {
			return 0
		}
		if early := j.drafted.Add(j.interval() / 4).Sub(now); early > 0 {
			return early
		}
	}
	if summary.CaptureTime.IsZero() {
		summary.CaptureTime = metav1.NewTime(now.Truncate(time.Second))
	}
	j.draft(summary, members, now)
	return 0
}

// notePeerResync keeps the time at which the hub first said that the standby's resyncs had begun.
func (j *journal) notePeerResync(now time.Time) {
	if peer := j.group.Spec.Order.Peer; peer != nil && peer.Resyncing && j.peerResync.IsZero() {
		j.peerResync = now
	}
}

// syncedAfterResync reports whether the peer has received a snapshot of every mirror that was taken
// after its resyncs began. Both times are of this site, so the peer's clock plays no part.
func (j *journal) syncedAfterResync(members []*volume.Volume) bool {
	return !j.peerResync.IsZero() && summarize(members).CaptureTime.After(j.peerResync)
}

// unpaired finds a mirror that the peer has no class to promote with.
func unpaired(members []*volume.Volume) *lack {
	for _, v := range members {
		if why := v.Unpaired(); !why.IsZero() {
			return &lack{reason: dr.ReasonNoPeerClass, message: why.Message, blocked: true}
		}
	}
	return nil
}

// unsynced finds a mirror that has not reached the peer since its promotion. Until then, the peer's
// status on Ceph may be left from the last relocation, and would pass for the arrival of the last writes.
func unsynced(members []*volume.Volume) *lack {
	for _, v := range members {
		if !v.NeverSynced().IsZero() {
			return unready(v)
		}
	}
	return nil
}

// stalled holds a relocation whose mirrors are overdue, since its last writes would never arrive.
// Any further sync ends the wait, so a wrong clock only delays it.
func (j *journal) stalled(members []*volume.Volume, now time.Time) *lack {
	oldest := summarize(members).CaptureTime.Time
	if j.firstSync.IsZero() {
		j.firstSync = oldest
	}
	if oldest.IsZero() || oldest.After(j.firstSync) || now.Sub(oldest) <= 2*j.group.Spec.Async.SchedulingInterval.Duration()+syncSlack {
		return nil
	}
	return &lack{reason: dr.ReasonSyncOverdue, message: "the application runs on until its mirrors sync again, which they have not since " +
		oldest.UTC().Format(time.RFC3339) + ": check the storage's mirroring, or withdraw the action"}
}

// uploadTo commits a point that needs no mover, and says when to try again.
func (j *journal) uploadTo(name string) time.Duration {
	store, newest, shelf := j.holding(name), j.newest, shelfOf(j.group)
	attempt := func(ctx context.Context) (*draft, error) {
		return newest, j.scope.commit(ctx, shelf, name, &newest.Record)
	}
	state := store.upload.poll(attempt)
	if state.done {
		if store.held = state.value; store.held != newest {
			store.upload.again()
			state = store.upload.poll(attempt)
		}
	}
	store.err = state.err
	return state.retryIn
}

// summarize dates a point by its oldest mirror. Without one it is zero.
func summarize(members []*volume.Volume) (summary dr.Point) {
	for _, v := range members {
		sync := v.LastSync()
		if sync == nil {
			continue
		}
		if summary.CaptureTime.IsZero() || sync.Time.Before(&summary.CaptureTime) {
			summary.CaptureTime = sync.Time
		}
		if sync.Duration != nil && (summary.Duration == nil || sync.Duration.Duration > summary.Duration.Duration) {
			summary.Duration = sync.Duration
		}
		if sync.Bytes != nil {
			summary.Bytes = new(*cmp.Or(summary.Bytes, new(int64)) + *sync.Bytes)
		}
	}
	return summary
}
