// Package expiry deletes the Backups that a ttl or a schedule no longer keeps, with their data.
package expiry

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/copies"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupschedule"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// minTTL is the shortest ttl that expires. People write 0s for "never", and nobody takes a backup to keep it for less than a second.
const minTTL = time.Second

// AnnotationHadTTL is on a schedule's Backup that has or had a ttl. It tells a ttl that was removed from one that was never there.
const AnnotationHadTTL = "lifeboat.io/had-ttl"

// LacksHadTTL reports whether a backup is yet to get AnnotationHadTTL.
func LacksHadTTL(backup *lifeboatv1.Backup) bool {
	return backup.Spec.TTL != nil && backup.Labels[lifeboatv1.LabelSchedule] != "" && !metav1.HasAnnotation(backup.ObjectMeta, AnnotationHadTTL)
}

// endlessTTL reports whether someone has said that the backup never expires, by a ttl of zero or by removing its ttl.
func endlessTTL(backup *lifeboatv1.Backup) bool {
	return (backup.Spec.TTL != nil || metav1.HasAnnotation(backup.ObjectMeta, AnnotationHadTTL)) && backup.Spec.TTL.Or(0) < minTTL
}

// Expiry is when a backup's ttl deletes it. It is nil if it has none, has not ended, or is kept by a tier.
func Expiry(backup *lifeboatv1.Backup) *metav1.Time {
	if len(backup.Status.KeptBy) > 0 {
		return nil
	}
	return endOfTTL(backup)
}

func endOfTTL(backup *lifeboatv1.Backup) *metav1.Time {
	ttl := backup.Spec.TTL.Or(0)
	if ttl < minTTL || !backup.Status.Phase.Final() {
		return nil
	}
	// The end is by a spoke's clock, which may be behind. The creation is by the hub's.
	end := endOf(backup)
	if backup.Spec.Imported == nil && end.Before(backup.CreationTimestamp.Time) {
		end = backup.CreationTimestamp.Time
	}
	return new(metav1.NewTime(end.Add(ttl)).Rfc3339Copy())
}

func endOf(backup *lifeboatv1.Backup) time.Time {
	return cmp.Or(backup.Status.CompletionTime, &backup.CreationTimestamp).Time
}

func newestFirst(a, b *lifeboatv1.Backup) int {
	return cmp.Or(b.Taken().Compare(a.Taken().Time), cmp.Compare(b.Status.Arrival, a.Status.Arrival), cmp.Compare(b.Name, a.Name))
}

// expired is a backup to delete, with the reason.
type expired struct {
	backup *lifeboatv1.Backup
	cause  string
}

// retiered is a backup whose status.keptBy must change.
type retiered struct {
	backup *lifeboatv1.Backup
	keptBy []lifeboatv1.Tier
}

// plan is the result of one decision about a namespace's backups.
type plan struct {
	toDelete []expired
	toUpdate []retiered
	// requeueAfter is how long it is until the next backup expires.
	requeueAfter time.Duration
}

// decide plans for the backups of one namespace. Those of one schedule in one bucket are counted together.
func decide(backups []lifeboatv1.Backup, schedules []lifeboatv1.BackupSchedule, now time.Time) (p plan) {
	type series struct{ schedule, bucket string }
	histories := map[series][]*lifeboatv1.Backup{}
	for i := range backups {
		if backup := &backups[i]; backup.Status.Phase.Final() && backup.DeletionTimestamp == nil {
			key := series{backup.Labels[lifeboatv1.LabelSchedule], backup.Spec.Bucket}
			histories[key] = append(histories[key], backup)
		}
	}
	byName := fleet.ByName(schedules...)
	for key, history := range histories {
		slices.SortFunc(history, newestFirst)
		for i, v := range judge(history, key.schedule, byName[key.schedule]) {
			p.add(history[i], v, now)
		}
	}
	return p
}

// verdict is what a schedule says of one of its backups.
type verdict struct {
	keptBy []lifeboatv1.Tier
	// lastGood keeps it whatever else is said.
	lastGood bool
	// surplus is why the schedule has no use for it. If awaitsTTL is set, it stays until its ttl has run out too.
	surplus   string
	awaitsTTL bool
}

// judge takes the name in the backups' label, and that schedule if it exists.
func judge(history []*lifeboatv1.Backup, name string, schedule *lifeboatv1.BackupSchedule) []verdict {
	verdicts, protected := make([]verdict, len(history)), lastGood(history)
	for i, backup := range history {
		// The tiers stay as they were unless a schedule says otherwise. Else deleting one would let a ttl delete years of backups.
		verdicts[i] = verdict{keptBy: backup.Status.KeptBy, lastGood: name != "" && slices.Contains(protected, i)}
	}
	switch {
	case schedule == nil:
	case schedule.Spec.Keep != nil:
		if zone, err := backupschedule.Zone(schedule.Spec.Schedule); err == nil && *schedule.Spec.Keep != (lifeboatv1.Keep{}) {
			applyKeep(verdicts, history, schedule, zone)
		}
	case schedule.Spec.KeepLast != nil:
		ranks := map[bool]int32{}
		for i, backup := range history {
			verdicts[i].keptBy = nil
			if ranks[isGood(backup)]++; ranks[isGood(backup)] > *schedule.Spec.KeepLast {
				verdicts[i].surplus = fmt.Sprintf("BackupSchedule %s keeps the last %d", name, *schedule.Spec.KeepLast)
			}
		}
	}
	return verdicts
}

func applyKeep(verdicts []verdict, history []*lifeboatv1.Backup, schedule *lifeboatv1.BackupSchedule, zone *time.Location) {
	keep, failures := *schedule.Spec.Keep, int32(0)
	for i, tiers := range keptBy(history, keep, zone) {
		v := &verdicts[i]
		v.keptBy = tiers
		switch {
		case len(tiers) > 0:
		case v.lastGood:
			v.keptBy = []lifeboatv1.Tier{lifeboatv1.TierLastGood}
		case history[i].Status.Phase.Restorable():
			v.surplus, v.awaitsTTL = fmt.Sprintf("No tier of BackupSchedule %s keeps it", schedule.Name), true
		default:
			// A few of those that can't be restored stay for their messages.
			if failures++; failures > max(keep.Last, 1) {
				v.surplus = fmt.Sprintf("BackupSchedule %s has newer ones that failed", schedule.Name)
			}
		}
	}
}

func (p *plan) add(backup *lifeboatv1.Backup, v verdict, now time.Time) {
	var due time.Time
	cause := v.surplus
	if end := endOfTTL(backup); end != nil && (v.surplus == "" || v.awaitsTTL) {
		due, cause = end.Time, cmp.Or(cause, "Its ttl has run out")
	}
	if backup.Locked(now) && due.Before(backup.Status.LockedUntil.Time) {
		due = backup.Status.LockedUntil.Time
	}
	switch {
	case cause == "" || v.lastGood || len(v.keptBy) > 0 || copies.Awaited(backup) || v.awaitsTTL && endlessTTL(backup):
	case due.After(now):
		p.requeueAfter = controller.Sooner(p.requeueAfter, due.Sub(now))
	default:
		p.toDelete = append(p.toDelete, expired{backup, cause})
		return
	}
	if !slices.Equal(v.keptBy, backup.Status.KeptBy) {
		p.toUpdate = append(p.toUpdate, retiered{backup, v.keptBy})
	}
}

// isGood is false for a Completed backup whose data has since been damaged.
func isGood(backup *lifeboatv1.Backup) bool { return isCompleted(backup) && !backup.Damaged() }

func isCompleted(backup *lifeboatv1.Backup) bool {
	return backup.Status.Phase == lifeboatv1.PhaseCompleted
}

// lastGood returns the indexes of the newest completed, restorable, undamaged and non-empty backups, which are never deleted.
// Backups of a namespace that has lost its objects, or only its volumes, must not displace the last one that has them.
func lastGood(history []*lifeboatv1.Backup) []int {
	return []int{
		slices.IndexFunc(history, isCompleted),
		slices.IndexFunc(history, func(backup *lifeboatv1.Backup) bool { return backup.Status.Phase.Restorable() }),
		slices.IndexFunc(history, func(backup *lifeboatv1.Backup) bool { return backup.Status.Phase.Restorable() && !backup.Damaged() }),
		slices.IndexFunc(history, func(backup *lifeboatv1.Backup) bool {
			return isGood(backup) && (backup.Status.Progress.Objects > 0 || backup.Status.Progress.BytesDone > 0)
		}),
		slices.IndexFunc(history, func(backup *lifeboatv1.Backup) bool { return isGood(backup) && hasData(backup) }),
		slices.IndexFunc(history, func(backup *lifeboatv1.Backup) bool {
			return backup.Status.Phase.Restorable() && !backup.Damaged() && hasData(backup)
		}),
	}
}

// hasData reports whether a backup holds a volume or a dump.
func hasData(backup *lifeboatv1.Backup) bool {
	return backup.Status.Progress.VolumesDone > 0 || backup.Status.Progress.BytesDone > 0
}
