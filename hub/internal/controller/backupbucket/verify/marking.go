package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
)

// pageSize is how many backups one task asks about, unless more complete before it is sent. It then asks about maxPageSize at most.
const (
	pageSize    = 200
	maxPageSize = 500
)

// revisionOf also changes when an import ends, since that brings Backups of which the keeper may know already.
func revisionOf(bucket *lifeboatv1.BackupBucket) string {
	revision := bucket.Status.Verification.Revision
	if imported := bucket.Status.Catalog.CompletionTime; imported != nil && revision != "" {
		return fmt.Sprintf("%s-%d", revision, imported.Unix())
	}
	return revision
}

func markingDue(bucket *lifeboatv1.BackupBucket) bool {
	return bucket.Status.Marking.Through != nil || bucket.Status.Marking.Revision != revisionOf(bucket)
}

// markBackups asks the keeper about the bucket's Backups, a page at a time. Only the hub knows of one whose record has gone.
func (r *reconciler) markBackups(ctx context.Context, stored *lifeboatv1.BackupBucket) (time.Duration, error) {
	if !markingDue(stored) {
		return 0, nil
	}
	backups, err := fleet.List[*lifeboatv1.Backup](ctx, r.hub, &lifeboatv1.BackupList{})
	if err != nil {
		return 0, err
	}
	backups = slices.DeleteFunc(backups, func(backup *lifeboatv1.Backup) bool { return backup.Spec.Bucket != stored.Name || !hasRecord(backup) })
	bucket := stored.DeepCopy()
	status := &bucket.Status.Marking
	if status.Through == nil {
		*status = lifeboatv1.MarkingStatus{Revision: revisionOf(bucket), Through: pageEnd(backups, nil)}
		return 0, agenttask.Store(ctx, r.hub, stored, bucket)
	}
	page := slices.DeleteFunc(storedAfter(backups, status.After), func(s lifeboatv1.StoredBackup) bool { return compare(s, *status.Through) > 0 })
	attempt, err := r.tasks.Run(ctx, bucket, &status.KeeperTask, "mark", lifeboatv1.AgentTaskSpec{
		Bucket: bucket.Name, Verify: &lifeboatv1.VerifyOrder{Backups: page[:min(len(page), maxPageSize)]},
	})
	if err != nil {
		return 0, err
	}
	if attempt.Done != nil {
		if err := r.mark(ctx, backups, attempt.Done.Verified); err != nil {
			return 0, err
		}
		status.After, status.Through = status.Through, pageEnd(backups, status.Through)
	}
	return attempt.RequeueAfter, agenttask.Store(ctx, r.hub, stored, bucket)
}

func (r *reconciler) mark(ctx context.Context, backups []*lifeboatv1.Backup, answers []lifeboatv1.VerifiedBackup) error {
	byStored := make(map[lifeboatv1.StoredBackup]lifeboatv1.VerifiedBackup, len(answers))
	for _, answer := range answers {
		byStored[answer.Stored] = answer
	}
	for _, stored := range backups {
		if answer, found := byStored[*stored.Status.Stored]; found {
			backup := stored.DeepCopy()
			if err := r.publisher.Publish(ctx, stored, backup, &backup.Status.Conditions, verifiedCondition(answer)); err != nil {
				return err
			}
		}
	}
	return nil
}

func compare(a, b lifeboatv1.StoredBackup) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.ID, b.ID))
}

// storedAfter returns, in order, where the backups lie that come after one, which may be nil.
func storedAfter(backups []*lifeboatv1.Backup, after *lifeboatv1.StoredBackup) []lifeboatv1.StoredBackup {
	found := []lifeboatv1.StoredBackup{}
	for _, backup := range backups {
		if after == nil || compare(*backup.Status.Stored, *after) > 0 {
			found = append(found, *backup.Status.Stored)
		}
	}
	slices.SortFunc(found, compare)
	return slices.Compact(found)
}

// pageEnd returns the last backup of the next page, or nil if none is left.
func pageEnd(backups []*lifeboatv1.Backup, after *lifeboatv1.StoredBackup) *lifeboatv1.StoredBackup {
	rest := storedAfter(backups, after)
	if len(rest) == 0 {
		return nil
	}
	return &rest[min(len(rest), pageSize)-1]
}
