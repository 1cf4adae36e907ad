// Package filesync uploads a directory to a repository, and restores a snapshot by patching a directory in place.
package filesync

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// UploadOptions say how a directory is uploaded.
type UploadOptions struct {
	Source string
	// Previous lets Upload skip the files that have not changed since. Any snapshot is safe to give.
	Previous *snapshot.Snapshot
	// Repair reads every file, and uploads again whatever the repository has lost of it.
	Repair bool
	// Captured is when the VolumeSnapshot was taken, if dir is a clone of one.
	Captured time.Time
	// Progress is told the bytes done and their total, one call at a time.
	Progress func(done, total int64)
}

// UploadResult is the outcome of Upload.
type UploadResult struct {
	Snapshot snapshot.Snapshot
	Uploaded int64
}

// Upload stores dir, which may be in use, as a snapshot. If a file is unreadable it fails with a PermissionError.
func Upload(ctx context.Context, r *repository.Repository, dir string, options UploadOptions) (UploadResult, error) {
	topFile, top, err := openTop(dir)
	if err != nil {
		return UploadResult{}, withOwner(location{dir: unix.AT_FDCWD, name: dir + "/"}, readError(dir, err))
	}
	defer func() { _ = topFile.Close() }()
	w, err := r.NewWriter(ctx, options.Repair)
	if err != nil {
		return UploadResult{}, err
	}
	defer w.Close(ctx)

	asOf := w.Began()
	if !options.Captured.IsZero() && options.Captured.Before(asOf) {
		asOf = options.Captured
	}
	s := &uploader{
		repository: r, writer: w, meter: &meter{report: options.Progress},
		stamps: &stamps{settled: asOf.Add(-settleTime)}, links: map[inode]*firstLink{}, owners: owners{},
	}
	var previous *entry
	if options.Previous != nil && !options.Repair {
		if previous, err = s.loadPrevious(ctx, *options.Previous); err != nil {
			return UploadResult{}, err
		}
	}
	if options.Progress != nil {
		s.meter.total = estimate(ctx, dir)
		s.meter.add(0)
	}
	root, err := s.walk(ctx, top, previous)
	if err != nil {
		return UploadResult{}, err
	}
	draft := snapshot.Snapshot{Root: root.Object.String(), Source: options.Source, Size: root.Size, Owner: s.owners.mostCommon()}
	if draft.Stamps, err = s.stamps.save(ctx, w); err != nil {
		return UploadResult{}, err
	}
	whole, err := w.Commit(ctx, draft, repository.Root{
		Mode: fs.ModeDir | root.Mode.fileMode(), Modified: root.Modified, UID: root.UID, GID: root.GID,
	})
	if err != nil {
		return UploadResult{}, err
	}
	s.meter.finish(root.Size)
	return UploadResult{Snapshot: whole, Uploaded: w.Uploaded()}, nil
}

// loadPrevious returns the root entry of the previous snapshot, or nil if that cannot be used.
func (s *uploader) loadPrevious(ctx context.Context, previous snapshot.Snapshot) (*entry, error) {
	_, foreign := s.repository.RootOf(previous)
	stampsID, unstamped := repository.ParseID(previous.Stamps)
	if foreign != nil || unstamped != nil {
		return nil, nil
	}
	if err := s.stamps.load(ctx, s.repository, stampsID); err != nil {
		return nil, unlessDamage(err)
	}
	top, err := loadTop(ctx, s.repository, previous)
	return top, unlessDamage(err)
}

func unlessDamage(err error) error {
	if errors.Is(err, repository.ErrDamaged) {
		return nil
	}
	return err
}

// estimate sums the sizes of the files. It leaves errors for the real walk to report.
func estimate(ctx context.Context, dir string) (total int64) {
	_ = filepath.WalkDir(dir+"/", func(_ string, found fs.DirEntry, err error) error {
		if err == nil && found.Type().IsRegular() {
			if info, err := found.Info(); err == nil {
				total += info.Size()
			}
		}
		return ctx.Err()
	})
	return total
}

func readError(path string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("cannot read %q: %w: make it readable by the workload's user", path, err)
	}
	return fmt.Errorf("cannot read %q: %w", path, err)
}
