package filesync

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

func (s *uploader) file(ctx context.Context, parent *task, p location, stat *unix.Statx_t, e, previous *entry) error {
	e.Size = int64(stat.Size)
	if previous != nil && previous.Kind == kindFile && previous.Size == e.Size && s.stamps.matches(stat, previous.Object) {
		held, err := s.repository.Holds(ctx, previous.Object)
		if err != nil {
			return err
		}
		if held {
			e.Object, e.Sparse = previous.Object, previous.Sparse
			s.stamps.record(stat, e.Object)
			s.meter.add(e.Size)
			return nil
		}
	}
	file, stat, err := openRegular(p)
	if err != nil {
		return liveError(p, err)
	}
	// Use the opened file's stat: the name may have been given to another file since the walk saw it.
	e.Size, e.Modified, e.Sparse = int64(stat.Size), entryOf(p.name, stat).Modified, isSparse(file, stat)

	chunks := make([]repository.Chunk, max(1, (e.Size+chunkSize-1)/chunkSize))
	t := s.pool.begin(parent, func() (err error) {
		chunks = untilShort(chunks)
		last := chunks[len(chunks)-1]
		e.Size = last.Start + last.Length
		e.Object, err = s.writer.Join(ctx, repository.Data, chunks)
		s.stamps.record(stat, e.Object)
		return err
	}, func() { _ = file.Close() })
	defer t.release()
	for i := 0; i < len(chunks) && ctx.Err() == nil; i++ {
		chunk := &chunks[i]
		chunk.Start = int64(i) * chunkSize
		chunk.Length = min(chunkSize, e.Size-chunk.Start)
		t.add(func(buffer []byte) error { return s.chunk(ctx, file, e.Sparse, chunk, buffer) })
	}
	return nil
}

func openRegular(p location) (*os.File, *unix.Statx_t, error) {
	// Without O_NONBLOCK, opening would hang if the file had been replaced by a FIFO.
	file, err := p.open(unix.O_RDONLY | unix.O_NONBLOCK)
	if err != nil {
		return nil, nil, err
	}
	stat, err := statOpen(file)
	if err == nil && kindOf(stat.Mode) != kindFile {
		err = errReplaced
	}
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, stat, nil
}

func (s *uploader) chunk(ctx context.Context, file *os.File, sparse bool, chunk *repository.Chunk, buffer []byte) (err error) {
	defer s.meter.add(chunk.Length)
	if sparse && chunk.Length == chunkSize && isHole(file, *chunk) {
		chunk.Object, err = s.zeros()
		return err
	}
	n, err := file.ReadAt(buffer[:chunk.Length], chunk.Start)
	if err != nil && !errors.Is(err, io.EOF) {
		return readError(file.Name(), err)
	}
	chunk.Length = int64(n)
	chunk.Object, err = s.writer.WriteChunk(ctx, repository.Data, buffer[:n])
	return err
}

// untilShort drops the chunks after the first short one, since a file may shrink while it is read.
func untilShort(chunks []repository.Chunk) []repository.Chunk {
	for i, chunk := range chunks {
		if chunk.Length == 0 && i > 0 {
			return chunks[:i]
		}
		if chunk.Length < chunkSize {
			return chunks[:i+1]
		}
	}
	return chunks
}

// settleTime is how old a file's ctime must be before an unchanged ctime proves unchanged content. Writes through mmap
// update the times only at writeback, which takes half a minute, and a file server has its own clock.
const settleTime = time.Minute

// A stamp is a hash which records that one inode, at one ctime, had one content. Size and mtime alone would be fooled by a renamed
// directory or by another copy of the volume. Stamps are stored outside the tree, so that copies of a tree have the same root.
type stamp uint64

func stampOf(stat *unix.Statx_t, object repository.ObjectID) stamp {
	facts := make([]byte, 0, 128)
	for _, fact := range [...]uint64{
		stat.Ino, stat.Size, uint64(stat.Ctime.Sec), uint64(stat.Ctime.Nsec), uint64(stat.Mtime.Sec), uint64(stat.Mtime.Nsec),
	} {
		facts = binary.BigEndian.AppendUint64(facts, fact)
	}
	sum := sha256.Sum256(object.Append(facts))
	return stamp(binary.BigEndian.Uint64(sum[:]))
}

// stamps are those of the previous snapshot, and those gathered for the next.
type stamps struct {
	previous []stamp
	settled  time.Time

	mu   sync.Mutex
	next []stamp
}

func (s *stamps) load(ctx context.Context, r *repository.Repository, id repository.ObjectID) error {
	data, err := r.Read(ctx, id)
	for ; len(data) >= 8; data = data[8:] {
		s.previous = append(s.previous, stamp(binary.BigEndian.Uint64(data)))
	}
	return err
}

func (s *stamps) matches(stat *unix.Statx_t, object repository.ObjectID) bool {
	_, found := slices.BinarySearch(s.previous, stampOf(stat, object))
	return found
}

// record takes a file's stat from before it was read.
func (s *stamps) record(stat *unix.Statx_t, object repository.ObjectID) {
	if stat.Mask&unix.STATX_CTIME == 0 || stat.Ctime.Sec >= s.settled.Unix() {
		return
	}
	next := stampOf(stat, object)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next = append(s.next, next)
}

// save stores the stamps. No manifest protects them from garbage collection: losing them costs only one full read.
func (s *stamps) save(ctx context.Context, w *repository.Writer) (string, error) {
	if len(s.next) == 0 {
		return "", nil
	}
	slices.Sort(s.next)
	data := make([]byte, 0, 8*len(s.next))
	for _, next := range s.next {
		data = binary.BigEndian.AppendUint64(data, uint64(next))
	}
	id, _, err := w.Write(ctx, repository.Metadata, bytes.NewReader(data))
	return id.String(), err
}
