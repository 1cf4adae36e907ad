package queue

import (
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// notice is what a queued backup's status says about its wait.
type notice struct {
	cluster, waitingFor string
	position            int32
}

func noticeOf(status *lifeboatv1.BackupStatus) notice {
	return notice{status.Cluster, status.WaitingFor, status.QueuePosition}
}

// pending is a notice that has been true since some time, and is not stored yet.
type pending struct {
	notice
	since time.Time
}

// due says when a pending notice replaces the stored one. Each admission moves every
// position, so a position is written only once it has stood still, and the far ones last.
func (p pending) due(stored notice) time.Time {
	if stored.position == 0 || stored.cluster != p.cluster {
		return p.since
	}
	position := time.Duration(p.position)
	return p.since.Add(min(position*time.Second, 3*time.Second+position*10*time.Millisecond))
}
