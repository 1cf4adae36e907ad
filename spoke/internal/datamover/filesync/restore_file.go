package filesync

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// patchedFile is an open file that is being made equal to an entry.
type patchedFile struct {
	file *os.File
	// oldSize is the file's size before patching.
	oldSize int64
	sparse  bool
	// writing serializes writes, so that workers sleep here instead of spinning on the kernel's inode lock.
	writing sync.Mutex
}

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
	chunks, err := a.chunksToCheck(ctx, want, known, f.oldSize)
	if err != nil {
		return err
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
	t := a.pool.begin(parent, func() error { return writeError(p, a.finishFile(p, f, want)) }, func() { _ = f.file.Close() })
	defer t.release()
	skipped := want.Size
	for _, chunk := range chunks {
		skipped -= chunk.Length
		t.add(func(buffer []byte) error { return writeError(p, a.chunk(ctx, f, chunk, buffer)) })
	}
	a.meter.add(skipped)
	return nil
}

func openForPatching(p location, have *unix.Statx_t) (*os.File, error) {
	if have == nil {
		return p.open(unix.O_RDWR | unix.O_CREAT | unix.O_EXCL)
	}
	unlock(p, have, 0o600)
	return p.open(unix.O_RDWR)
}

func (f *patchedFile) resize(want *entry) error {
	// Writing gives a small new file its size.
	if f.oldSize == want.Size || f.oldSize == 0 && want.Size <= chunkSize && !want.Sparse {
		return nil
	}
	if !want.Sparse && want.Size > f.oldSize {
		// Writing into preallocated space is faster. If there is no space, the writes will report that.
		_ = unix.Fallocate(int(f.file.Fd()), 0, f.oldSize, want.Size-f.oldSize)
	}
	return f.file.Truncate(want.Size)
}

func (a *restorer) finishFile(p location, f *patchedFile, want *entry) error {
	if f.oldSize > 0 && !want.Sparse {
		if err := fillHoles(f.file); err != nil {
			return err
		}
	}
	// Close before setting attributes: a file server may report a failed write, and update mtime, only on close.
	if err := f.file.Close(); err != nil {
		return err
	}
	return a.setAttributes(p, want)
}

// chunksToCheck returns the chunks of want, except those that every known version has at the same offset.
func (a *restorer) chunksToCheck(ctx context.Context, want *entry, known versions, oldSize int64) ([]repository.Chunk, error) {
	chunks, err := a.repository.Chunks(ctx, want.Object, want.Size)
	if err != nil {
		return nil, err
	}
	if !coversFile(chunks, want.Size) {
		return nil, fmt.Errorf("%w: the file's chunks do not add up", repository.ErrDamaged)
	}
	differs := make([]bool, len(chunks))
	for _, version := range known {
		theirs, err := a.repository.Chunks(ctx, version.Object, version.Size)
		if err != nil {
			return nil, knownError(err)
		}
		for i, chunk := range chunks {
			differs[i] = differs[i] || i >= len(theirs) || theirs[i] != chunk
		}
	}
	toCheck := chunks[:0]
	for i, chunk := range chunks {
		if chunk.Length > 0 && (len(known) == 0 || differs[i] || chunk.Start+chunk.Length > oldSize) {
			toCheck = append(toCheck, chunk)
		}
	}
	return toCheck, nil
}

// coversFile reports whether the chunks cover size bytes, at the offsets at which Upload splits a file.
func coversFile(chunks []repository.Chunk, size int64) bool {
	var end int64
	for _, chunk := range chunks {
		if chunk.Start != end || chunk.Length != min(chunkSize, size-end) {
			return false
		}
		end += chunk.Length
	}
	return end == size
}

// chunk fetches a chunk unless the file has it, and writes the blocks that differ.
func (a *restorer) chunk(ctx context.Context, f *patchedFile, chunk repository.Chunk, buffer []byte) (err error) {
	defer a.meter.add(chunk.Length)
	var have []byte
	if chunk.Start < f.oldSize && (!f.sparse || !isHole(f.file, chunk)) {
		n, err := f.file.ReadAt(buffer[:chunk.Length], chunk.Start)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		have = buffer[:n]
	} else if f.sparse && chunk.Object == a.zeros {
		return nil
	}
	want := have
	if len(have) == 0 || a.repository.IDOf(have) != chunk.Object {
		if want, err = a.repository.ReadChunk(ctx, chunk); err != nil {
			return err
		}
	}
	f.writing.Lock()
	written, err := patch(f.file, chunk.Start, have, want, f.sparse)
	f.writing.Unlock()
	a.written.Add(written)
	if written == chunkSize {
		// Start writeback now, to shorten the final sync.
		_ = unix.SyncFileRange(int(f.file.Fd()), chunk.Start, chunkSize, unix.SYNC_FILE_RANGE_WRITE)
	}
	return err
}

// replace rewrites a file that cannot be opened for writing. The new file is renamed into place only when it
// is complete, because a later restore assumes that unchanged chunks are intact.
func (a *restorer) replace(ctx context.Context, p location, have *unix.Statx_t, want *entry) error {
	chunks, err := a.chunksToCheck(ctx, want, nil, 0)
	if err != nil {
		return err
	}
	buffer := make([]byte, chunkSize)
	if int64(have.Size) == want.Size && a.holds(p, chunks, buffer) {
		a.meter.add(want.Size)
		return a.setAttributes(p, want)
	}
	temporary := location{p.dir, ".lifeboat-" + rand.Text(), p.path}
	f := &patchedFile{sparse: want.Sparse}
	if f.file, err = openForPatching(temporary, nil); err != nil {
		return err
	}
	err = f.resize(want)
	for i := 0; i < len(chunks) && err == nil; i++ {
		err = a.chunk(ctx, f, chunks[i], buffer)
	}
	if err = errors.Join(err, f.file.Sync(), f.file.Close()); err == nil {
		err = unix.Renameat(temporary.dir, temporary.name, p.dir, p.name)
	}
	if err != nil {
		return errors.Join(err, remove(temporary))
	}
	return a.setAttributes(p, want)
}

func (a *restorer) holds(p location, chunks []repository.Chunk, buffer []byte) bool {
	file, err := p.open(unix.O_RDONLY)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	for _, chunk := range chunks {
		if n, _ := file.ReadAt(buffer[:chunk.Length], chunk.Start); a.repository.IDOf(buffer[:n]) != chunk.Object {
			return false
		}
	}
	return true
}
