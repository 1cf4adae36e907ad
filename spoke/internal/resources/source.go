package resources

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

// keptBytes is the size up to which an archive is cached in memory. A larger one is downloaded again
// for each read, so that it is neither held in memory nor written to disk.
const keptBytes = 8 << 20

// source reads one archive repeatedly.
type source struct {
	open  Opener
	kept  []byte
	large bool
}

// walk goes through the whole archive, and so checks it.
func (s *source) walk(ctx context.Context, visit func(index int, header archive.Header, body []byte)) ([]Gap, error) {
	in, err := s.reader(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }()
	return archive.Walk(in, visit)
}

// pick calls visit for the objects at the given ascending indexes. The body is valid only during the call.
func (s *source) pick(ctx context.Context, indexes []int, visit func(index int, header archive.Header, body []byte)) error {
	if len(indexes) == 0 {
		return nil
	}
	in, err := s.reader(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	r, err := archive.NewReader(in)
	if err != nil {
		return err
	}
	for index := 0; len(indexes) > 0 && ctx.Err() == nil; index++ {
		if more, err := r.Next(); err != nil {
			return err
		} else if !more {
			return fmt.Errorf("%w: it changed while it was restored", archive.ErrDamaged)
		}
		if index == indexes[0] {
			header, err := r.Header()
			if err != nil {
				return err
			}
			visit(index, header, r.Body())
			indexes = indexes[1:]
		}
	}
	return context.Cause(ctx)
}

func (s *source) reader(ctx context.Context) (io.ReadCloser, error) {
	if len(s.kept) > 0 {
		return io.NopCloser(bytes.NewReader(s.kept)), nil
	}
	in, err := s.open(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot open the archive of objects: %w", err)
	}
	if s.large {
		return in, nil
	}
	return &recorder{ReadCloser: in, source: s}, nil
}

// recorder caches the archive in its source, if it is small and is read to its end.
type recorder struct {
	io.ReadCloser
	source *source
	seen   []byte
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if r.source.large = r.source.large || len(r.seen)+n > keptBytes; r.source.large {
		r.seen = nil
	} else if r.seen = append(r.seen, p[:n]...); err == io.EOF {
		r.source.kept = r.seen
	}
	return n, err
}
