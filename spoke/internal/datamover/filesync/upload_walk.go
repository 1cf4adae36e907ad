package filesync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// maxVisits is how often a name is tried that keeps changing to another kind of file.
const maxVisits = 10

var (
	errVanished = errors.New("it vanished")
	errReplaced = errors.New("it keeps being replaced: upload from a volume snapshot")
)

type uploader struct {
	repository *repository.Repository
	writer     *repository.Writer
	pool       *workerPool
	meter      *meter
	stamps     *stamps
	links      map[inode]*firstLink
	owners     owners
	// zeros stores the chunk that stands for a hole.
	zeros func() (repository.ObjectID, error)
}

// firstLink is the first name found of an inode that has several.
type firstLink struct {
	entry *entry
	done  chan struct{}
}

func (s *uploader) walk(ctx context.Context, top location, previous *entry) (root *entry, err error) {
	ctx, s.pool = newWorkerPool(ctx)
	s.zeros = sync.OnceValues(func() (repository.ObjectID, error) {
		return s.writer.WriteChunk(ctx, repository.Data, make([]byte, chunkSize))
	})
	s.pool.try(func() (err error) {
		root, err = s.visitOnce(ctx, nil, top, previous)
		return err
	})
	return root, s.pool.wait()
}

// visit returns the entry for p, or nil if it has been deleted. The entry is complete when parent finishes.
func (s *uploader) visit(ctx context.Context, parent *task, p location, previous *entry) (*entry, error) {
	if p.unreadableLostAndFound() {
		return nil, nil
	}
	for visits := 1; ; visits++ {
		e, err := s.visitOnce(ctx, parent, p, previous)
		if errors.Is(err, errVanished) {
			return nil, nil
		}
		if !errors.Is(err, errReplaced) || visits == maxVisits {
			return e, err
		}
	}
}

// liveError classifies a failure to read a file that the application may be changing.
func liveError(p location, err error) error {
	switch {
	case errors.Is(err, unix.ENOENT):
		err = errVanished
	case errors.Is(err, unix.ELOOP), errors.Is(err, unix.ENOTDIR), errors.Is(err, unix.ENXIO), errors.Is(err, unix.EINVAL):
		err = fmt.Errorf("%w: %w", err, errReplaced)
	}
	return withOwner(p, readError(p.path, err))
}

func (s *uploader) visitOnce(ctx context.Context, parent *task, p location, previous *entry) (*entry, error) {
	stat, err := p.stat()
	if err != nil {
		return nil, liveError(p, err)
	}
	e := entryOf(p.name, stat)
	s.owners.count(e)
	if first := s.links[inodeOf(stat)]; first != nil {
		// This cannot deadlock, because the first link's jobs are ahead of this one in the queue.
		parent.add(func([]byte) error {
			<-first.done
			*e = *first.entry
			e.Name = p.name
			s.meter.add(e.bytes())
			return nil
		})
		return e, nil
	}
	if e.Xattrs, err = p.xattrs(); err != nil {
		return nil, liveError(p, err)
	}
	if e.Kind == kindDirectory {
		return e, s.directory(ctx, parent, p, e, previous)
	}
	if stat.Nlink > 1 {
		first := &firstLink{entry: e, done: make(chan struct{})}
		e.Link, s.links[inodeOf(stat)] = []byte(p.path), first
		parent = s.pool.begin(parent, func() error { return nil }, func() { close(first.done) })
		defer parent.release()
	}
	switch e.Kind {
	case kindFile:
		err = s.file(ctx, parent, p, stat, e, previous)
	case kindSymlink:
		err = s.symlink(ctx, p, e)
	}
	if err != nil {
		delete(s.links, inodeOf(stat))
	}
	return e, err
}

func (s *uploader) symlink(ctx context.Context, p location, e *entry) error {
	target, err := p.readlink()
	if err != nil {
		return liveError(p, err)
	}
	e.Size = int64(len(target))
	e.Object, err = s.writer.WriteChunk(ctx, repository.Data, target)
	return err
}

func (s *uploader) directory(ctx context.Context, parent *task, p location, e, previous *entry) error {
	before, err := loadEntries(ctx, s.repository, previous)
	if unlessDamage(err) != nil {
		return err
	}
	dir, names, err := p.list()
	if err != nil {
		return liveError(p, err)
	}
	// Jobs have their files open already, so the directory need not outlive the walk.
	defer func() { _ = dir.Close() }()

	children := make(entries, len(names))
	t := s.pool.begin(parent, func() (err error) {
		children = slices.DeleteFunc(children, func(child *entry) bool { return child == nil })
		e.Size, e.Links = children.summary()
		l := children.listing()
		if parent == nil {
			l.Self = e
		}
		e.Object, err = s.writer.Encode(ctx, repository.Directory, l)
		return err
	}, func() {})
	defer t.release()
	for i, name := range names {
		s.pool.try(func() (err error) {
			children[i], err = s.visit(ctx, t, p.child(dir, name), before.find(name))
			return err
		})
	}
	return nil
}
