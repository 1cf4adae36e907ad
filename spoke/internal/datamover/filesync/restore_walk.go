package filesync

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

type postponed struct {
	location location
	want     *entry
}

// visit makes whatever is at p, if anything, equal to want.
func (a *restorer) visit(ctx context.Context, parent *task, p location, exists bool, want *entry, known versions) error {
	linkSuspect := a.linksChanged && (want.linked() || slices.ContainsFunc(known, (*entry).linked))
	if exists && a.uninterrupted && !linkSuspect && known.all(want.equal) {
		a.meter.add(want.bytes())
		return nil
	}
	if len(want.Link) > 0 && string(want.Link) != p.path {
		a.meter.add(want.bytes())
		return writeError(p, a.link(p, want))
	}
	have, err := a.reuseOrRemove(p, exists, want)
	if err != nil {
		return writeError(p, err)
	}
	if have == nil || linkSuspect && want.Kind != kindDirectory || !known.all(func(k *entry) bool { return k.Kind == want.Kind }) {
		known = nil
	}
	switch want.Kind {
	case kindDirectory:
		err = a.directory(ctx, parent, p, have, want, known)
	case kindFile:
		err = a.file(ctx, parent, p, have, want, known)
	case kindSymlink:
		err = a.symlink(ctx, p, have, want)
	default:
		err = a.special(p, have, want)
	}
	return writeError(p, err)
}

// reuseOrRemove returns the inode at p if it can be patched into want. Otherwise it removes it.
func (a *restorer) reuseOrRemove(p location, exists bool, want *entry) (*unix.Statx_t, error) {
	if !exists {
		return nil, nil
	}
	have, err := p.stat()
	if err != nil {
		return nil, err
	}
	if kindOf(have.Mode) != want.Kind || a.claimed[inodeOf(have)] {
		return nil, remove(p)
	}
	if have.Nlink > 1 && want.Kind != kindDirectory {
		a.claimed[inodeOf(have)] = true
	}
	return have, nil
}

func (a *restorer) directory(ctx context.Context, parent *task, p location, have *unix.Statx_t, want *entry, known versions) error {
	children, listings, err := a.listings(ctx, want, known)
	if err != nil {
		return err
	}
	if have == nil {
		if err := unix.Mkdirat(p.dir, p.name, 0o700); err != nil {
			return err
		}
	} else {
		unlock(p, have, 0o700)
	}
	dir, names, err := p.list()
	if err != nil {
		return err
	}
	t := a.pool.begin(parent, func() error { return writeError(p, a.finishDirectory(p, want)) }, func() { _ = dir.Close() })
	defer t.release()
	// Deleting comes first, to make room.
	for _, name := range names {
		if extra := p.child(dir, name); children.find(name) == nil && !extra.unreadableLostAndFound() {
			a.pool.try(func() error { return writeError(extra, remove(extra)) })
		}
	}
	for _, child := range children {
		at := p.child(dir, child.Name)
		if child.Kind == kindDirectory && child.Size == 0 && at.unreadableLostAndFound() {
			continue
		}
		_, exists := slices.BinarySearch(names, child.Name)
		a.pool.try(func() error { return a.visit(ctx, t, at, exists, child, versionsOf(child.Name, listings)) })
	}
	return nil
}

// listings returns what a directory should hold, and what each known version of it does.
func (a *restorer) listings(ctx context.Context, want *entry, known versions) (entries, []entries, error) {
	children, err := loadEntries(ctx, a.repository, want)
	if err != nil {
		return nil, nil, err
	}
	listings := make([]entries, len(known))
	for i, version := range known {
		if listings[i] = children; version.Object == want.Object {
			continue
		}
		if listings[i], err = loadEntries(ctx, a.repository, version); err != nil {
			return nil, nil, knownError(err)
		}
	}
	return children, listings, nil
}

func (a *restorer) finishDirectory(p location, want *entry) (err error) {
	if !want.linked() || want.Mode&unix.S_IXUSR != 0 {
		return a.setAttributes(p, want)
	}
	if p.dir, err = unix.FcntlInt(uintptr(p.dir), unix.F_DUPFD_CLOEXEC, 0); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.postponed = append(a.postponed, postponed{p, want})
	return nil
}

func (a *restorer) symlink(ctx context.Context, p location, have *unix.Statx_t, want *entry) error {
	chunk := repository.Chunk{Length: want.Size, Object: want.Object}
	if have != nil {
		if target, err := p.readlink(); err == nil && a.repository.IDOf(target) == chunk.Object {
			return a.setAttributes(p, want)
		}
	}
	target, err := a.repository.ReadChunk(ctx, chunk)
	if err != nil {
		return err
	}
	if err := remove(p); err != nil {
		return err
	}
	if err := unix.Symlinkat(string(target), p.dir, p.name); err != nil {
		return err
	}
	return a.setAttributes(p, want)
}

func (a *restorer) special(p location, have *unix.Statx_t, want *entry) error {
	if have == nil || entryOf(p.name, have).Device != want.Device {
		if err := remove(p); err != nil {
			return err
		}
		if err := unix.Mknodat(p.dir, p.name, formats[want.Kind]|0o600, int(want.Device)); err != nil {
			return a.warnings.tolerate(createSpecial, p, err)
		}
	}
	return a.setAttributes(p, want)
}

// link creates a hard link to a file that the walk has already restored.
func (a *restorer) link(p location, want *entry) error {
	first := a.top
	for name := range strings.SplitSeq(string(want.Link), "/") {
		if err := checkName(name); err != nil {
			return err
		}
		dir, err := first.open(unix.O_PATH | unix.O_DIRECTORY)
		if err != nil {
			return err
		}
		defer func() { _ = dir.Close() }()
		first = first.child(dir, name)
	}
	original, missing := first.stat()
	if have, err := p.stat(); err == nil && missing == nil && inodeOf(have) == inodeOf(original) {
		return nil
	}
	if err := remove(p); err != nil {
		return err
	}
	if want.Kind.special() && errors.Is(missing, unix.ENOENT) {
		return a.warnings.tolerate(createSpecial, p, unix.EPERM)
	}
	return unix.Linkat(first.dir, first.name, p.dir, p.name, 0)
}

// remove deletes whatever is at p, if anything.
func remove(p location) error {
	have, err := p.stat()
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	if err != nil {
		return err
	}
	if kindOf(have.Mode) != kindDirectory {
		return unix.Unlinkat(p.dir, p.name, 0)
	}
	unlock(p, have, 0o700)
	dir, names, err := p.list()
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	for _, name := range names {
		if err := remove(p.child(dir, name)); err != nil {
			return err
		}
	}
	return unix.Unlinkat(p.dir, p.name, unix.AT_REMOVEDIR)
}
