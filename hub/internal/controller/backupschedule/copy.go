package backupschedule

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/copies"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// notCopying names the newest of a schedule's backups that lacks a copy because of a fault.
func notCopying(schedule *lifeboatv1.BackupSchedule, backups []lifeboatv1.Backup) (fault conditions.Condition) {
	var newest *lifeboatv1.Backup
	for i := range backups {
		backup := &backups[i]
		for _, result := range backup.Status.Copies {
			if result.Failure != "" && backup.DeletionTimestamp == nil && slices.Contains(schedule.Spec.CopyTo, result.Bucket) && (newest == nil || isNewer(backup, newest)) {
				newest, fault = backup, conditions.False(copies.ReasonFailed, "Backup %s has no copy in bucket %s: %s", backup.Name, result.Bucket, result.Failure)
			}
		}
	}
	return fault
}

// checkCopyTo says what would make a copy fail, without waiting for one. Backups are made all the same.
func (r *reconciler) checkCopyTo(ctx context.Context, schedule *lifeboatv1.BackupSchedule) (conditions.Condition, error) {
	spec := &schedule.Spec
	for i, bucket := range spec.CopyTo {
		wanted := validation.Copy{From: spec.Template.Bucket, To: bucket, Earlier: spec.CopyTo[:i], Origin: spec.Template.Cluster, Tenant: validation.Tenant(r.admins, schedule.Namespace)}
		if _, fault, err := wanted.Check(ctx, r.hub); err != nil {
			return conditions.Condition{}, err
		} else if fault != "" {
			return conditions.False(copies.ReasonFailed, "Its backups can't be copied. spec.copyTo[%d]: %s", i, fault), nil
		}
	}
	return conditions.Condition{}, nil
}

// withdrawCopies takes the buckets that have left the schedule's copyTo out of its Backups, unless the copy was made.
// Otherwise a misspelled name would be a fault for as long as they are kept.
func (r *reconciler) withdrawCopies(ctx context.Context, schedule *lifeboatv1.BackupSchedule) error {
	removed := slices.DeleteFunc(slices.Clone(schedule.Status.CopyTo), func(bucket string) bool { return slices.Contains(schedule.Spec.CopyTo, bucket) })
	if len(removed) == 0 {
		return nil
	}
	backups, err := backupsOf(ctx, r.live, schedule)
	for i := 0; i < len(backups) && err == nil; i++ {
		stored, backup := &backups[i], backups[i].DeepCopy()
		backup.Spec.CopyTo = slices.DeleteFunc(backup.Spec.CopyTo, func(bucket string) bool {
			return slices.Contains(removed, bucket) &&
				!slices.ContainsFunc(stored.Status.Copies, func(result lifeboatv1.CopyResult) bool { return result.Bucket == bucket && result.Done })
		})
		if len(backup.Spec.CopyTo) < len(stored.Spec.CopyTo) {
			err = client.IgnoreNotFound(r.hub.Patch(ctx, backup, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})))
		}
	}
	return err
}
