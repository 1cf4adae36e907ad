package maintenance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// deleteBackup deletes the record first, so that a half-deleted backup cannot be restored, and
// the intent last, so that another attempt can find what is left.
func deleteBackup(s objectstore.Store, stored lifeboatv1.StoredBackup) work {
	return func(ctx context.Context, check checkLease) error {
		location := backuprecord.Location{Store: s, Stored: stored}
		namespaces, err := location.Namespaces(ctx)
		if errors.Is(err, objectstore.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := check(); err != nil {
			return err
		}
		if err := location.DeleteRecord(ctx); err != nil {
			return err
		}
		for _, namespace := range namespaces {
			if err := sweepSources(ctx, check, s, namespace, location.SourcePrefix()); err != nil {
				return fmt.Errorf("namespace %s: %w", namespace, err)
			}
		}
		if _, err := check(); err != nil {
			return err
		}
		return location.DeleteIntent(ctx)
	}
}

func sweepSources(ctx context.Context, check checkLease, s objectstore.Store, namespace, prefix string) error {
	ids, err := listRepositories(ctx, s, namespace)
	for _, id := range ids {
		err = cmp.Or(err, inRepository(ctx, check, s, namespace, id, func(ctx context.Context, opened *repository.Repository) error {
			return opened.Sweep(ctx, func(found snapshot.Snapshot) bool { return !strings.HasPrefix(found.Source, prefix) })
		}))
	}
	return err
}
