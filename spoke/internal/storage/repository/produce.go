package repository

import (
	"context"
	"io"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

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
