package repository

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/kopia/kopia/repo/splitter"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// streamSplitter cuts by content, so that an insertion changes only the chunks around it.
const streamSplitter = "DYNAMIC-512K-BUZHASH"

// WriteStream stores all that data yields as a snapshot of one file. If data fails, there is no snapshot.
func (r *Repository) WriteStream(ctx context.Context, source string, data io.Reader) (snapshot.Snapshot, error) {
	return r.writeStream(ctx, source, data, false)
}

// RepairStream is WriteStream, but also reads back what the repository has of the data, and uploads again what is corrupt.
func (r *Repository) RepairStream(ctx context.Context, source string, data io.Reader) (snapshot.Snapshot, error) {
	return r.writeStream(ctx, source, data, true)
}

func (r *Repository) writeStream(ctx context.Context, source string, data io.Reader, repair bool) (snapshot.Snapshot, error) {
	w, err := r.NewWriter(ctx, repair)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	defer w.Close(ctx)
	w.Source = source
	id, size, err := w.Write(ctx, Data, data)
	if err != nil {
		return snapshot.Snapshot{}, err
	}
	return w.Commit(ctx, snapshot.Snapshot{Root: id.String(), Source: source, Size: size}, Root{Mode: 0o600, Modified: w.began})
}

// ReadStream yields what WriteStream stored. A read fails rather than yield a damaged byte.
func (r *Repository) ReadStream(ctx context.Context, s snapshot.Snapshot) (io.ReadCloser, error) {
	chunks, err := r.streamChunks(ctx, s)
	if err != nil {
		return nil, err
	}
	return io.NopCloser(r.readerOf(ctx, chunks)), nil
}

func (r *Repository) streamChunks(ctx context.Context, s snapshot.Snapshot) ([]Chunk, error) {
	id, err := r.RootOf(s)
	if err != nil {
		return nil, err
	}
	chunks, err := r.Chunks(ctx, id, s.Size)
	if err != nil {
		return nil, err
	}
	size, err := sizeOf(chunks)
	if err != nil {
		return nil, err
	}
	if size != s.Size {
		return nil, fmt.Errorf("%w: the stream %s has %d bytes, not %d", ErrDamaged, id, size, s.Size)
	}
	return chunks, nil
}

// Verify reads a stream to its end, which authenticates all of it.
func (r *Repository) Verify(ctx context.Context, s snapshot.Snapshot) error {
	data, err := r.ReadStream(ctx, s)
	if err != nil {
		return err
	}
	defer func() { _ = data.Close() }()
	_, err = io.Copy(io.Discard, data)
	return err
}

// RootOf returns the top object of a snapshot of this repository.
func (r *Repository) RootOf(s snapshot.Snapshot) (ObjectID, error) {
	if s.Repository != r.ID() {
		return ObjectID{}, fmt.Errorf("the snapshot is in repository %q, not in %q", s.Repository, r.ID())
	}
	return ParseID(s.Root)
}

// Write stores all that data yields as one object, and returns its size too.
func (w *Writer) Write(ctx context.Context, kind Kind, data io.Reader) (id ObjectID, size int64, err error) {
	cutter := splitter.GetFactory(streamSplitter)()
	defer cutter.Close()
	var (
		chunks  []Chunk
		pending []byte
	)
	for input, ended := bufio.NewReaderSize(data, 32<<10), false; !ended; {
		if _, err := input.Peek(1); err != nil {
			// Only a bare EOF is a clean end.
			if ended = err == io.EOF; !ended {
				return ObjectID{}, 0, fmt.Errorf("cannot read the stream: %w", err)
			}
		}
		next, _ := input.Peek(input.Buffered())
		cut := cutter.NextSplitPoint(next)
		if cut >= 0 {
			next = next[:cut]
		}
		pending = append(pending, next...)
		_, _ = input.Discard(len(next))
		if cut < 0 && (!ended || len(pending) == 0 && len(chunks) > 0) {
			continue
		}
		if ctx.Err() != nil {
			return ObjectID{}, 0, context.Cause(ctx)
		}
		if kind != Data && size+int64(len(pending)) > maxWhole {
			return ObjectID{}, 0, fmt.Errorf("%w: split the directory, the file or the dump", errWholeTooLarge)
		}
		if id, err = w.WriteChunk(ctx, kind, pending); err != nil {
			return ObjectID{}, 0, err
		}
		chunks = append(chunks, Chunk{Start: size, Length: int64(len(pending)), Object: id})
		size, pending = size+int64(len(pending)), pending[:0]
	}
	id, err = w.Join(ctx, kind, chunks)
	return id, size, err
}

// reader holds one chunk at a time.
type reader struct {
	fetch  func(Chunk) ([]byte, error)
	chunks []Chunk
	unread []byte
	// failure is that of a fetch, which a decoder would hide.
	failure error
}

func (r *Repository) readerOf(ctx context.Context, chunks []Chunk) *reader {
	return &reader{chunks: chunks, fetch: func(chunk Chunk) ([]byte, error) { return r.ReadChunk(ctx, chunk) }}
}

func (r *reader) Read(p []byte) (n int, err error) {
	for len(r.unread) == 0 {
		if len(r.chunks) == 0 {
			return 0, io.EOF
		}
		if r.unread, err = r.fetch(r.chunks[0]); err != nil {
			r.failure = err
			return 0, err
		}
		r.chunks = r.chunks[1:]
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// WriteFrom is WriteStream for what produce writes. It returns after produce has, with the first failure of either.
func (r *Repository) WriteFrom(ctx context.Context, source string, produce func(context.Context, io.Writer) error) (snapshot.Snapshot, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	data, w := io.Pipe()
	produced := make(chan struct{})
	go func() {
		defer close(produced)
		err := produce(ctx, w)
		if err != nil {
			fail(err)
			// The reader would take a bare EOF for the end of the data.
			err = io.ErrUnexpectedEOF
		}
		w.CloseWithError(err)
	}()
	written, err := r.WriteStream(ctx, source, data)
	if err != nil {
		fail(err)
		err = context.Cause(ctx)
	}
	data.CloseWithError(err)
	<-produced
	return written, err
}
