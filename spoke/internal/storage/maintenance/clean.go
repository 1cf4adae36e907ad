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

// cleaning deletes the record first, so that nothing half deleted can be restored,
// and the intent last, so that another attempt finds the rest.
func cleaning(s objectstore.Store, stored lifeboatv1.StoredBackup) work {
	return func(ctx context.Context, may permit) error {
		place := backuprecord.Location{Store: s, Stored: stored}
		namespaces, err := place.Namespaces(ctx)
		if errors.Is(err, objectstore.ErrNotFound) {
			return nil
		}
		if err != nil {
			return err
		}
		if _, err := may(); err != nil {
			return err
		}
		if err := place.DeleteRecord(ctx); err != nil {
			return err
		}
		for _, namespace := range namespaces {
			if err := sweepSources(ctx, may, s, namespace, place.SourcePrefix()); err != nil {
				return fmt.Errorf("namespace %s: %w", namespace, err)
			}
		}
		if _, err := may(); err != nil {
			return err
		}
		return place.DeleteIntent(ctx)
	}
}

func sweepSources(ctx context.Context, may permit, s objectstore.Store, namespace, prefix string) error {
	ids, err := listRepositories(ctx, s, namespace)
	for _, id := range ids {
		err = cmp.Or(err, inRepository(ctx, may, s, namespace, id, func(ctx context.Context, opened *repository.Repository) error {
			return opened.Sweep(ctx, func(found snapshot.Snapshot) bool { return !strings.HasPrefix(found.Source, prefix) })
		}))
	}
	return err
}
