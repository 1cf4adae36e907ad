package repository

import (
	"context"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// segmentsAtOnce is how many are fetched together, which hides the way to a distant store.
const segmentsAtOnce = 8

// CopyFile writes up to length bytes of one of a snapshot's files from offset. It fails rather than write a damaged byte.
func (r *Repository) CopyFile(ctx context.Context, to io.Writer, s snapshot.Snapshot, id ObjectID, size, offset, length int64) error {
	cut := r.Segments
	if s.Stock != nil {
		cut = r.StockSegments
	}
	segments, err := cut(ctx, id, size)
	if err != nil {
		return err
	}
	return r.copyRange(ctx, to, segments, offset, length)
}

// CopyStream is CopyFile for what WriteStream stored.
func (r *Repository) CopyStream(ctx context.Context, to io.Writer, s snapshot.Snapshot, offset, length int64) error {
	chunks, err := r.streamChunks(ctx, s)
	if err != nil {
		return err
	}
	segments := make([]Segment, len(chunks))
	for i := range chunks {
		segments[i] = chunks[i : i+1]
	}
	return r.copyRange(ctx, to, segments, offset, length)
}

func (r *Repository) copyRange(ctx context.Context, to io.Writer, segments []Segment, offset, length int64) error {
	for len(segments) > 0 && offset >= segments[0].Length() {
		segments, offset = segments[1:], offset-segments[0].Length()
	}
	count := 0
	for covered := -offset; count < len(segments) && covered < length; count++ {
		covered += segments[count].Length()
	}
	zeros := make([]byte, SegmentSize)
	hole := r.IDOf(zeros)
	for batch := range slices.Chunk(segments[:count], segmentsAtOnce) {
		fetched := make([][]byte, len(batch))
		reads, readCtx := errgroup.WithContext(ctx)
		for i, s := range batch {
			if !s.Patched() && s[0].Object == hole && s.Length() == SegmentSize {
				fetched[i] = zeros
				continue
			}
			reads.Go(func() (err error) {
				fetched[i], err = r.ReadSegment(readCtx, s, nil)
				return err
			})
		}
		if err := reads.Wait(); err != nil {
			return err
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, data := range fetched {
			data = data[offset:min(int64(len(data)), offset+length)]
			if _, err := to.Write(data); err != nil {
				return err
			}
			offset, length = 0, length-int64(len(data))
		}
	}
	return nil
}
