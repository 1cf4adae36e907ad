// Package expiry deletes the Backups that a ttl or a schedule's keepLast no longer keeps, with their data.
package expiry

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// minTTL is the shortest ttl that expires. People write 0s for "never", and nobody takes a backup to keep it for less than a second.
const minTTL = time.Second

// Expiry is when a backup's ttl runs out, or nil if it has none or has not ended.
func Expiry(backup *lifeboatv1.Backup) *metav1.Time {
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

// newestFirst sorts by creation time, which always comes from the hub's clock. An imported backup is older than its object, so
// its completion time is used.
func newestFirst(a, b *lifeboatv1.Backup) int {
	taken := func(backup *lifeboatv1.Backup) time.Time {
		if stored := backup.Status.Stored; stored != nil && stored.ID != string(backup.UID) {
			return endOf(backup)
		}
		return backup.CreationTimestamp.Time
	}
	return cmp.Or(taken(b).Compare(taken(a)), cmp.Compare(b.Status.Arrival, a.Status.Arrival), cmp.Compare(b.Name, a.Name))
}

// expired is a backup to delete, with the reason.
type expired struct {
	backup *lifeboatv1.Backup
	cause  string
}

// findExpired picks the backups to delete from those of one namespace, and says how long it is until the next expires.
func findExpired(backups []lifeboatv1.Backup, schedules []lifeboatv1.BackupSchedule, now time.Time) (toDelete []expired, requeueAfter time.Duration) {
	bySchedule := map[string][]*lifeboatv1.Backup{}
	for i := range backups {
		if backup := &backups[i]; backup.Status.Phase.Final() && backup.DeletionTimestamp == nil {
			name := backup.Labels[lifeboatv1.LabelSchedule]
			bySchedule[name] = append(bySchedule[name], backup)
		}
	}
	byName := fleet.ByName(schedules...)
	for name, history := range bySchedule {
		slices.SortFunc(history, newestFirst)
		kept, ranks := lastGood(history), map[bool]int32{}
		for i, backup := range history {
			ranks[isGood(backup)]++
			switch owner, expiry := byName[name], Expiry(backup); {
			case name != "" && slices.Contains(kept, i):
			case owner != nil && owner.Spec.KeepLast != nil && ranks[isGood(backup)] > *owner.Spec.KeepLast:
				toDelete = append(toDelete, expired{backup, fmt.Sprintf("BackupSchedule %s keeps the last %d", name, *owner.Spec.KeepLast)})
			case expiry == nil:
			case expiry.After(now):
				requeueAfter = min(cmp.Or(requeueAfter, expiry.Sub(now)), expiry.Sub(now))
			default:
				toDelete = append(toDelete, expired{backup, "Its ttl has run out"})
			}
		}
	}
	return toDelete, requeueAfter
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
