package backupschedule

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	reasonSkipped = "Skipped"
	reasonBlocked = "Blocked"
	reasonFailed  = "BackupFailed"
	reasonDamaged = "BackupDamaged"

	// maxWait is how long a Backup may wait to start before its schedule is blocked.
	maxWait = 2 * time.Hour
)

func isGood(backup *lifeboatv1.Backup) bool {
	return backup.Status.Phase == lifeboatv1.PhaseCompleted && !backup.Damaged()
}

func endOf(backup *lifeboatv1.Backup) *metav1.Time {
	return cmp.Or(backup.Status.CompletionTime, &backup.CreationTimestamp)
}

func isNewer(a, b *lifeboatv1.Backup) bool {
	return cmp.Or(endOf(a).Compare(endOf(b).Time), cmp.Compare(a.Name, b.Name)) > 0
}

// lastSuccess is when the newest good backup ended. The stored time outlives its Backup, unless that is found damaged.
func lastSuccess(stored *metav1.Time, backups []lifeboatv1.Backup) *metav1.Time {
	if slices.ContainsFunc(backups, func(b lifeboatv1.Backup) bool { return b.Damaged() && endOf(&b).Equal(stored) }) {
		stored = nil
	}
	for i := range backups {
		if backup := &backups[i]; isGood(backup) && (stored == nil || stored.Before(endOf(backup))) {
			stored = endOf(backup)
		}
	}
	return stored
}

// awaitsMember reports whether a dump has left the queue, and has no ready member of its database to run on.
func awaitsMember(backup lifeboatv1.Backup) bool {
	return backup.Spec.Database != nil && backup.Status.Phase == lifeboatv1.PhaseInProgress && backup.Status.Member == nil && backup.DeletionTimestamp == nil
}

// notStarting says why a schedule's backups don't start. If one waits and may yet start in time, it returns until when.
func notStarting(status *lifeboatv1.BackupScheduleStatus, backups []lifeboatv1.Backup, now time.Time) (_ conditions.Condition, deadline time.Time) {
	at := slices.IndexFunc(backups, isWaiting)
	if at < 0 {
		at = slices.IndexFunc(backups, awaitsMember)
	}
	if at < 0 {
		return conditions.Condition{}, time.Time{}
	}
	waiting := &backups[at]
	switch deadline = waiting.CreationTimestamp.Add(maxWait); {
	case isWaiting(*waiting) && status.LastSkipTime != nil && status.LastSkipTime.Equal(status.LastScheduleTime):
		return conditions.False(reasonSkipped, "Backup %s has not started yet, so no other is made: see what it waits for, or cancel it", waiting.Name), time.Time{}
	case !now.Before(deadline):
		return conditions.False(reasonBlocked, "Backup %s has not started within %v: see what it waits for, or cancel it", waiting.Name, maxWait), time.Time{}
	default:
		return conditions.Condition{}, deadline
	}
}

// notSucceeding says why the newest backup that ran to its end is no good. That holds until a later one is, even if it is deleted.
func notSucceeding(before, after *lifeboatv1.BackupScheduleStatus, backups []lifeboatv1.Backup) conditions.Condition {
	var newest *lifeboatv1.Backup
	for i := range backups {
		backup := &backups[i]
		if phase := backup.Status.Phase; phase.Final() && phase != lifeboatv1.PhaseCancelled && (newest == nil || isNewer(backup, newest)) {
			newest = backup
		}
	}
	switch was := conditions.Of(before.Conditions, lifeboatv1.ConditionReady); {
	case newest != nil && !isGood(newest) && !endOf(newest).Before(after.LastSuccessfulTime):
		if newest.Damaged() {
			return conditions.False(reasonDamaged, "Backup %s is damaged: see its condition Verified, and take another", newest.Name)
		}
		return conditions.False(reasonFailed, "Backup %s ended %s: %s", newest.Name, newest.Status.Phase, cmp.Or(newest.Status.Message, "see its status"))
	case (was.Reason == reasonFailed || was.Reason == reasonDamaged) && after.LastSuccessfulTime.Equal(before.LastSuccessfulTime):
		return was
	default:
		return conditions.Condition{}
	}
}
