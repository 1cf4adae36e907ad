package filesync

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// file patches a file in place, so that a full volume needs no room for a copy.
func (a *restorer) file(ctx context.Context, parent *task, p location, have *unix.Statx_t, want *entry, known versions) error {
	f := &patchedFile{sparse: want.Sparse}
	if have != nil {
		f.oldSize = int64(have.Size)
	}
	if !known.all(func(k *entry) bool {
		// Comparing size and mtime is free, and catches a volume that does not match its known snapshot.
		return k.Sparse == want.Sparse && (!a.uninterrupted || k.Size == f.oldSize && k.Modified.Unix() == have.Mtime.Sec)
	}) {
		known = nil
	}
	if f.oldSize == want.Size && known.all(func(k *entry) bool { return k.Object == want.Object }) {
		a.meter.add(want.Size)
		return a.setAttributes(p, want)
	}
	segments, err := a.segmentsToCheck(ctx, want, known, f.oldSize)
	if err != nil {
		return err
	}
	// A hard link needs its first name to exist when the walk reaches it.
	if have == nil && want.Size <= segmentSize && !want.linked() {
		weight := max(blockSize, min(want.Size, segmentWeight), a.repository.Prefetch(ctx, want.Object))
		return a.queue(ctx, parent, weight, func(buffer []byte) error {
			err := a.create(ctx, p, want, segments, buffer, false)
			if err == nil {
				err = a.setAttributes(p, want)
			}
			return writeError(p, err)
		})
	}
	f.file, err = openForPatching(p, have)
	if have != nil && (errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.ETXTBSY)) {
		return a.replace(ctx, p, have, want)
	}
	if err != nil {
		return err
	}
	if err := f.resize(want); err != nil {
		return errors.Join(err, f.file.Close())
	}
	if have == nil {
		f.direct, _ = p.open(unix.O_WRONLY | unix.O_DIRECT) // Not every file system can.
	}
	t := a.pool.begin(parent, func() error { return writeError(p, a.finishFile(p, f, want)) }, func() { _ = f.close() })
	defer t.release()
	return a.patchFile(ctx, t, p, f, want, segments)
}

// patchFile queues the segments that are to be checked.
func (a *restorer) patchFile(ctx context.Context, t *task, p location, f *patchedFile, want *entry, segments []repository.Segment) error {
	skipped := want.Size
	for _, segment := range segments {
		skipped -= segment.Length()
		weight := int64(segmentWeight)
		if segment.Length() > segmentSize {
			weight = segment.Length() // Every worker with one of stock kopia's chunks would take more memory than a mover has.
		}
		if err := a.queue(ctx, t, weight, func(buffer []byte) error { return writeError(p, a.segment(ctx, f, segment, buffer)) }); err != nil {
			return err
		}
	}
	a.meter.add(skipped)
	return nil
}

// create writes a new file, one segment after the other. With flush it is on disk when create returns.
func (a *restorer) create(ctx context.Context, p location, want *entry, segments []repository.Segment, buffer []byte, flush bool) (err error) {
	f := &patchedFile{sparse: want.Sparse}
	if f.file, err = openForPatching(p, nil); err != nil {
		return err
	}
	err = f.resize(want)
	for i := 0; i < len(segments) && err == nil; i++ {
		err = a.segment(ctx, f, segments[i], buffer)
	}
	if err == nil && flush {
		err = f.file.Sync()
	}
	return errors.Join(err, f.file.Close())
}

func (a *restorer) finishFile(p location, f *patchedFile, want *entry) error {
	if f.oldSize > 0 && !want.Sparse {
		if err := fillHoles(f.file); err != nil {
			return err
		}
	}
	// Close before setting attributes: a file server may report a failed write, and update mtime, only on close.
	if err := f.close(); err != nil {
		return err
	}
	return a.setAttributes(p, want)
}

// segmentsToCheck returns the segments of want, except those that every known version has at the same offset.
func (a *restorer) segmentsToCheck(ctx context.Context, want *entry, known versions, oldSize int64) ([]repository.Segment, error) {
	segments, err := a.segments(ctx, want.Object, want.Size)
	if err != nil {
		return nil, err
	}
	differs := make([]bool, len(segments))
	for _, version := range known {
		theirs, err := a.repository.Segments(ctx, version.Object, version.Size)
		if err != nil {
			return nil, knownError(err)
		}
		for i, segment := range segments {
			differs[i] = differs[i] || i >= len(theirs) || !segment.Same(theirs[i])
		}
	}
	toCheck := segments[:0]
	for i, segment := range segments {
		if segment.Length() > 0 && (len(known) == 0 || differs[i] || segment.Start()+segment.Length() > oldSize) {
			toCheck = append(toCheck, segment)
		}
	}
	return toCheck, nil
}

// segment fetches what the file lacks of a segment, and writes the blocks that differ.
func (a *restorer) segment(ctx context.Context, f *patchedFile, segment repository.Segment, buffer []byte) (err error) {
	start, length := segment.Start(), segment.Length()
	defer a.meter.add(length)
	var have []byte
	if start < f.oldSize && (!f.sparse || !isHole(f.file, start, length)) {
		have = bufferOf(buffer, length)
		n, err := f.file.ReadAt(have, start)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		have = have[:n]
	} else if f.sparse && !segment.Patched() && segment[0].Object == a.zeros {
		return nil
	}
	want := have
	if len(have) == 0 || !a.repository.Equal(segment, have) {
		if want, err = a.repository.ReadSegment(ctx, segment, have); err != nil {
			return err
		}
	}
	written, err := f.write(start, have, want, buffer)
	a.written.Add(written)
	return err
}

// replace rewrites a file that cannot be opened for writing. The new file is renamed into place only when it
// is complete, because a later restore assumes that unchanged chunks are intact.
func (a *restorer) replace(ctx context.Context, p location, have *unix.Statx_t, want *entry) error {
	segments, err := a.segmentsToCheck(ctx, want, nil, 0)
	if err != nil {
		return err
	}
	buffer := make([]byte, segmentSize)
	if int64(have.Size) == want.Size && a.holds(p, segments, buffer) {
		a.meter.add(want.Size)
		return a.setAttributes(p, want)
	}
	temporary := location{p.dir, ".lifeboat-" + rand.Text(), p.path}
	if err = a.create(ctx, temporary, want, segments, buffer, true); err == nil {
		err = unix.Renameat(temporary.dir, temporary.name, p.dir, p.name)
	}
	if err != nil {
		return errors.Join(err, remove(temporary))
	}
	return a.setAttributes(p, want)
}

func (a *restorer) holds(p location, segments []repository.Segment, buffer []byte) bool {
	file, err := p.open(unix.O_RDONLY)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	for _, segment := range segments {
		have := bufferOf(buffer, segment.Length())
		if n, _ := file.ReadAt(have, segment.Start()); !a.repository.Equal(segment, have[:n]) {
			return false
		}
	}
	return true
}
