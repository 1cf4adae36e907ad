package filesync

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

func (s *uploader) file(ctx context.Context, parent *task, p location, stat *unix.Statx_t, e, previous *entry) error {
	e.Size = int64(stat.Size)
	if previous != nil && previous.Kind == kindFile && previous.Size == e.Size && s.stamps.matches(stat, previous.Object) {
		held, err := s.writer.Reuse(ctx, previous.Object)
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
	if s.readContent = true; s.inUse {
		if err := s.fileSystem.flush(file); err != nil {
			return errors.Join(liveError(p, err), file.Close())
		}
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
	if ended := errors.Is(err, io.EOF) || s.inUse && changedMeanwhile(err); err != nil && !ended {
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
