package filesync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// RestoreOptions say how a snapshot is restored.
type RestoreOptions struct {
	// Known lists the snapshot that the directory was last equal to, followed by the target of every restore that
	// has been started since and has not succeeded. If it is empty, the directory may hold anything and all
	// content is compared. It must then stay empty until a restore succeeds.
	Known []snapshot.Snapshot
	// Reown, unless zero, replaces every user and group other than root.
	Reown snapshot.Owner
	// Progress is told the bytes done and their total, one call at a time.
	Progress func(done, total int64)
}

// RestoreResult is the outcome of Restore.
type RestoreResult struct {
	Written int64
	// Warnings say what could not be set, such as owners.
	Warnings []string
}

const (
	// restoreWindow is how far the walk may be ahead of the workers. It has small files fetched meanwhile, which hides the way to a distant store.
	restoreWindow = 24 << 20
	// segmentWeight is what a larger read takes of the window, since that is not fetched ahead.
	segmentWeight = 128 << 10
)

var errKnownDamaged = errors.New("a known snapshot cannot be read")

type restorer struct {
	repository *repository.Repository
	top        location
	reown      snapshot.Owner
	pool       *workerPool
	window     *semaphore.Weighted
	meter      *meter
	warnings   warnings
	written    atomic.Int64
	// zeros is the chunk that stands for a hole.
	zeros repository.ObjectID
	// segments lists the parts of one of the target's files.
	segments func(ctx context.Context, id repository.ObjectID, size int64) ([]repository.Segment, error)

	// uninterrupted means that the last restore finished, so even the files' attributes match the known snapshot.
	uninterrupted bool
	// linksChanged means that hard links differ among the snapshots. A write through one name may then
	// have changed another, so no hard-linked file can be assumed to be unchanged.
	linksChanged bool
	// claimed are the hard-linked inodes that have already been assigned to an entry.
	claimed map[inode]bool

	mu sync.Mutex
	// postponed are directories whose modes are set last, because they would block access to hard links inside them.
	postponed []postponed
}

// Restore makes a directory or a block device equal to target, and syncs it to disk. Nothing else
// may write to it meanwhile. After a failure it is partly changed, and must not be used.
func Restore(ctx context.Context, r *repository.Repository, path string, target snapshot.Snapshot, options RestoreOptions) (RestoreResult, error) {
	if target.Block != isDevice(path) {
		return RestoreResult{}, fmt.Errorf("the data is that of a volume with volumeMode %s: restore it to a PVC with that mode", volumeModeOf(target))
	}
	want, err := loadTop(ctx, r, target)
	if err != nil {
		return RestoreResult{}, err
	}
	known, err := loadKnown(ctx, r, options.Known)
	if err != nil {
		return RestoreResult{}, err
	}
	a := &restorer{
		repository: r, reown: options.Reown, zeros: r.IDOf(make([]byte, segmentSize)), segments: r.Segments,
		meter: &meter{report: options.Progress, total: want.Size},
	}
	if target.Stock != nil {
		// Its files are cut at other offsets than any known version's.
		a.segments, known = r.StockSegments, nil
	}
	restore := a.restoreDirectory
	if target.Block {
		restore = a.restoreDevice
	}
	attempt := func(known versions) error {
		a.window, a.meter.done = semaphore.NewWeighted(restoreWindow), 0
		a.meter.add(0)
		return restore(ctx, path, want, known)
	}
	if err = attempt(known); errors.Is(err, errKnownDamaged) {
		err = attempt(nil)
	}
	if errors.Is(err, unix.EDQUOT) {
		err = fmt.Errorf("%w: %w", err, unix.ENOSPC)
	}
	if err == nil {
		a.meter.finish(want.Size)
	}
	return RestoreResult{Written: a.written.Load(), Warnings: a.warnings.list()}, err
}

func volumeModeOf(s snapshot.Snapshot) corev1.PersistentVolumeMode {
	if s.Block {
		return corev1.PersistentVolumeBlock
	}
	return corev1.PersistentVolumeFilesystem
}

// loadKnown returns the root entries of all the snapshots, or none if any of them is unusable.
func loadKnown(ctx context.Context, r *repository.Repository, snapshots []snapshot.Snapshot) (versions, error) {
	var known versions
	for _, s := range snapshots {
		if _, foreign := r.RootOf(s); foreign != nil {
			return nil, nil
		}
		top, err := loadTop(ctx, r, s)
		if err != nil {
			return nil, unlessDamage(err)
		}
		known = append(known, top)
	}
	return known, nil
}

func (a *restorer) restoreDirectory(ctx context.Context, dir string, want *entry, known versions) error {
	topFile, top, err := openTop(dir)
	if err != nil {
		return err
	}
	defer func() { _ = topFile.Close() }()
	a.top, a.uninterrupted = top, len(known) == 1
	a.linksChanged = slices.ContainsFunc(known, func(k *entry) bool { return !bytes.Equal(k.Links, want.Links) })
	a.claimed, a.postponed, a.warnings.byKind = map[inode]bool{}, nil, nil

	ctx, a.pool = newWorkerPool(ctx, restoreWorkers, restoreQueue)
	a.pool.try(func() error { return a.visit(ctx, nil, a.top, true, want, known) })
	err = a.pool.wait()
	for _, dir := range a.postponed {
		if err == nil {
			err = writeError(dir.location, a.setAttributes(dir.location, dir.want))
		}
		_ = unix.Close(dir.location.dir)
	}
	if err != nil {
		return err
	}
	if err := unix.Syncfs(top.dir); err != nil {
		return fmt.Errorf("cannot flush the volume: %w", err)
	}
	return nil
}

// queue adds a job once the window has room for the bytes that it keeps in the cache.
func (a *restorer) queue(ctx context.Context, t *task, weight int64, j job) error {
	weight = min(weight, restoreWindow)
	if a.window.Acquire(ctx, weight) != nil {
		return context.Cause(ctx)
	}
	t.add(func(buffer []byte) error {
		defer a.window.Release(weight)
		return j(buffer)
	})
	return nil
}

// versions are the entries that one path has in the known snapshots. It is empty unless the path is in all of them.
type versions []*entry

func (vs versions) all(test func(*entry) bool) bool {
	return len(vs) > 0 && !slices.ContainsFunc(vs, func(v *entry) bool { return !test(v) })
}

func versionsOf(name string, listings []entries) versions {
	var known versions
	for _, listing := range listings {
		version := listing.find(name)
		if version == nil {
			return nil
		}
		known = append(known, version)
	}
	return known
}

func knownError(err error) error {
	if errors.Is(err, repository.ErrDamaged) {
		return errKnownDamaged
	}
	return err
}

func writeError(p location, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot restore %q: %w", p.path, err)
}
