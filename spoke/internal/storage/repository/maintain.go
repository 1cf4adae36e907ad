package repository

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/kopia/kopia/repo"
	"github.com/kopia/kopia/repo/content"
	"github.com/kopia/kopia/repo/maintenance"
	"github.com/kopia/kopia/repo/manifest"
	"github.com/kopia/kopia/repo/object"
	"github.com/kopia/kopia/snapshot/snapshotmaintenance"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// Sweep deletes the snapshots that keep refuses. Maintain frees their space later.
func (r *Repository) Sweep(ctx context.Context, keep func(snapshot.Snapshot) bool) error {
	return r.inWriteSession(ctx, func(ctx context.Context, w repo.DirectRepositoryWriter) error {
		return r.eachSnapshot(ctx, w, func(id manifest.ID, s snapshot.Snapshot) error {
			if keep(s) {
				return nil
			}
			return w.DeleteManifest(ctx, id)
		})
	})
}

// Maintain runs the maintenance that is due: it merges indexes every quarter of an
// hour and collects garbage once a day. The caller ensures that only one runs at a time.
func (r *Repository) Maintain(ctx context.Context) error {
	if len(r.storage.hidden) > 0 {
		return fmt.Errorf("%w: no space is freed while the indexes %s are corrupt: rebuild them with `kopia index recover`, then delete them",
			ErrDamaged, slices.Sorted(maps.Keys(r.storage.hidden)))
	}
	// kopia repacks garbage too, so one lost pack of garbage would fail every later run. This variable is the only way to ignore that.
	if err := os.Setenv("KOPIA_IGNORE_MAINTENANCE_REWRITE_ERROR", "1"); err != nil {
		return err
	}
	return r.inWriteSession(ctx, func(ctx context.Context, w repo.DirectRepositoryWriter) error {
		if err := takeOver(ctx, w); err != nil {
			return err
		}
		return snapshotmaintenance.Run(ctx, w, maintenance.ModeAuto, false, maintenance.SafetyFull)
	})
}

// takeOver makes us the repository's maintenance owner. kopia runs maintenance for no one else.
func takeOver(ctx context.Context, w repo.DirectRepositoryWriter) error {
	params, err := maintenance.GetParams(ctx, w)
	owner := w.ClientOptions().UsernameAtHost()
	if err != nil || params.Owner == owner {
		return err
	}
	params.Owner, params.QuickCycle.Interval = owner, indexEpoch
	if err := maintenance.SetParams(ctx, w, params); err != nil {
		return err
	}
	return w.Flush(ctx)
}

// inWriteSession runs work on refreshed indexes, and writes nothing once ctx has ended.
func (r *Repository) inWriteSession(ctx context.Context, work func(context.Context, repo.DirectRepositoryWriter) error) error {
	ctx, end := withAbort(ctx)
	defer end()
	if err := r.kopia.Refresh(ctx); err != nil {
		return readFailure(ctx, err)
	}
	var damaged bool
	err := repo.DirectWriteSession(ctx, r.kopia, repo.WriteSessionOptions{}, func(ctx context.Context, w repo.DirectRepositoryWriter) error {
		// kopia's maintenance reports some failures only by counting them.
		badReads := func() int64 { return r.storage.lost.Load() + int64(w.ContentManager().Stats.InvalidContents()) }
		before := badReads()
		err := work(ctx, w)
		damaged = badReads() > before
		return err
	})
	if damaged || errors.Is(err, content.ErrContentNotFound) || errors.Is(err, object.ErrObjectNotFound) {
		err = readFailure(ctx, err)
	}
	if errors.Is(err, ErrDamaged) {
		return fmt.Errorf("no space is freed in repository %s, since it is not known what its snapshots need. Syncs and restores go on. "+
			"Put back the missing or corrupt object from a copy of the bucket, or move to a new bucket: %w", r.ID(), err)
	}
	return failure(ctx, err)
}
