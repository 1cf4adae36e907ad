package backup

import (
	"cmp"
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// ownsData is false if status.stored is empty, or came with a copy of another Backup's status.
func ownsData(backup *lifeboatv1.Backup) bool {
	own := cmp.Or(backup.Spec.Imported, &lifeboatv1.StoredBackup{Namespace: backup.Namespace, ID: string(backup.UID)})
	return backup.Status.Stored != nil && *backup.Status.Stored == *own
}

// mustClean reports whether deleting the Backup, with its policy as it is now, deletes data.
func mustClean(backup *lifeboatv1.Backup) bool {
	return ownsData(backup) && backup.Spec.CleanPolicy.Deletes(backup.Status.Phase)
}

// isShared reports whether another Backup, which is staying, refers to the same data.
func isShared(backup *lifeboatv1.Backup, f *fleet.Fleet) bool {
	for i := range f.Backups {
		other := &f.Backups[i]
		if stored := other.Status.Stored; other.UID != backup.UID && stored != nil && *stored == *backup.Status.Stored && other.DeletionTimestamp == nil {
			return true
		}
	}
	return false
}

// activeRestore returns a Restore that has not ended and reads the backup's data, or is about to.
func activeRestore(backup *lifeboatv1.Backup, f *fleet.Fleet) *lifeboatv1.Restore {
	for i := range f.Restores {
		restore := &f.Restores[i]
		named := restore.BackupKey() == client.ObjectKeyFromObject(backup)
		if stored := restore.Status.Stored; !restore.Status.Phase.Final() && (named || (stored != nil && *stored == *backup.Status.Stored)) {
			return restore
		}
	}
	return nil
}

// finalize removes the finalizer of a deleted Backup that is not running, after deleting its data if it must.
func (r *reconciler) finalize(ctx context.Context, stored *lifeboatv1.Backup) (time.Duration, error) {
	if !controllerutil.ContainsFinalizer(stored, lifeboatv1.BackupFinalizer) {
		return 0, nil
	}
	backup := stored.DeepCopy()
	attempt, done, err := r.clean(ctx, backup)
	if err != nil {
		return 0, err
	}
	if done {
		return 0, fleet.SetFinalizer(ctx, r.hub, stored, lifeboatv1.BackupFinalizer, false)
	}
	reason := "Cleaning"
	if backup.Locked(time.Now()) {
		reason = lifeboatv1.ReasonLocked
	} else if backup.Status.Cleaning.Failures > 0 {
		reason = "CleaningFailed"
	}
	conditions.False(reason, "%s. To let go and leave the data in the bucket, set spec.cleanPolicy to Retain",
		cmp.Or(attempt.Waiting, "The bucket's keeper is deleting the data")).Set(&backup.Status.Conditions, lifeboatv1.ConditionCleaned, backup.Generation)
	if err = agenttask.Store(ctx, r.hub, stored, backup); err == nil && backup.Status.Cleaning.Failures > 0 {
		r.cleaned.AnnounceFaults(backup, stored.Status.Conditions, backup.Status.Conditions)
	}
	return attempt.RequeueAfter, err
}

// restoreRecheck polls for a Restore in another namespace, whose end does not enqueue this Backup.
const restoreRecheck = 10 * time.Second

func (r *reconciler) clean(ctx context.Context, backup *lifeboatv1.Backup) (_ agenttask.Attempt, done bool, _ error) {
	if !mustClean(backup) {
		return agenttask.Attempt{}, true, nil
	}
	status := &backup.Status
	if status.Cleaning.Task == nil {
		f, err := fleet.Read(ctx, r.hub)
		if err != nil || isShared(backup, f) {
			return agenttask.Attempt{}, err == nil, err
		}
		if backup.Locked(time.Now()) {
			until := status.LockedUntil.UTC()
			return agenttask.Attempt{Waiting: "The backup is locked, and stays until " + until.Format(time.RFC3339), RequeueAfter: time.Until(until) + time.Second}, false, nil
		}
		if activeRestore(backup, f) != nil {
			return agenttask.Attempt{Waiting: "Waiting for a Restore of this backup to end", RequeueAfter: restoreRecheck}, false, nil
		}
		if reader := activeCopy(backup, f); reader != nil {
			return agenttask.Attempt{Waiting: "Waiting for its copy " + reader.Name + " to end"}, false, nil
		}
	}
	attempt, err := r.tasks.Run(ctx, backup, &status.Cleaning, "clean", lifeboatv1.AgentTaskSpec{Bucket: backup.Spec.Bucket, Clean: &lifeboatv1.CleanOrder{Stored: *status.Stored}})
	return attempt, attempt.Done != nil, err
}
