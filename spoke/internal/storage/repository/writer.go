package repository

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kopia/kopia/repo"
	"github.com/kopia/kopia/repo/compression"
	"github.com/kopia/kopia/repo/content"
	"github.com/kopia/kopia/repo/object"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const (
	// A checkpoint flushes the index, so that a later writer need not upload the same data again.
	// Each one adds an index blob, so they get rarer as the upload grows.
	minCheckpointBytes = 32 << 20
	maxCheckpointBytes = 1 << 30
	checkpointInterval = time.Minute
	// finalCheckpointTimeout is what a failed writer may spend on a last checkpoint.
	finalCheckpointTimeout = 3 * time.Second
)

// Kind says what an object holds. Metadata is packed apart from data.
type Kind string

// The kinds, by kopia's prefixes.
const (
	Data      Kind = ""
	Directory Kind = "k"
	Metadata  Kind = "x"
)

// Writer adds the objects of one snapshot. It is safe for concurrent use.
type Writer struct {
	repository *Repository
	kopia      repo.DirectRepositoryWriter
	repair     bool
	repairing  sync.Mutex
	began      time.Time
	uploaded   atomic.Int64

	checkpointing  sync.Mutex
	checkpointed   int64
	checkpointedAt time.Time
}

// NewWriter begins a snapshot. With repair, the writer reads back whatever it
// would deduplicate against, and uploads again what is damaged.
func (r *Repository) NewWriter(ctx context.Context, repair bool) (*Writer, error) {
	w := &Writer{repository: r, repair: repair, began: r.kopia.Time().UTC(), checkpointedAt: time.Now()}
	var err error
	_, w.kopia, err = r.kopia.NewDirectWriter(ctx, repo.WriteSessionOptions{OnUpload: func(n int64) { w.uploaded.Add(n) }})
	return w, err
}

// Began is when the snapshot began.
func (w *Writer) Began() time.Time { return w.began }

// Uploaded is how many bytes have gone to the store.
func (w *Writer) Uploaded() int64 { return w.uploaded.Load() }

// Close ends the writer. It tries to keep the uploads of an unfinished snapshot for the next.
func (w *Writer) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finalCheckpointTimeout)
	defer cancel()
	_ = w.Flush(ctx)
	_ = w.kopia.Close(ctx)
}

// WriteChunk stores data as one chunk, and does not keep the slice.
func (w *Writer) WriteChunk(ctx context.Context, kind Kind, data []byte) (ObjectID, error) {
	ctx, end := withAbort(ctx)
	defer end()
	write := w.write
	if w.repair {
		write = w.rewrite
	}
	id, err := write(ctx, kind, data)
	if err == nil {
		err = w.checkpoint(ctx)
	}
	if err != nil {
		return ObjectID{}, failure(ctx, err)
	}
	return object.DirectObjectID(id), nil
}

func (w *Writer) write(ctx context.Context, kind Kind, data []byte) (content.ID, error) {
	contents := w.kopia.ContentManager()
	input := kopiaBytes(contents.ContentFormat().HashFunc())
	input.Slices = [][]byte{data}
	return contents.WriteContent(ctx, input, content.IDPrefix(kind), compression.HeaderZstdFastest)
}

func (w *Writer) rewrite(ctx context.Context, kind Kind, data []byte) (content.ID, error) {
	id := w.repository.hash(kind, data)
	stored, err := w.kopia.ContentInfo(ctx, id)
	if err == nil && !stored.Deleted {
		_, err = w.kopia.ContentManager().GetContent(ctx, id)
	}
	if err == nil || errors.Is(err, content.ErrContentNotFound) {
		return w.write(ctx, kind, data)
	}
	if ctx.Err() != nil {
		return id, err
	}
	// kopia rewrites only content that is marked deleted. Serialize, or a second delete could remove the new copy.
	w.repairing.Lock()
	defer w.repairing.Unlock()
	if current, err := w.kopia.ContentInfo(ctx, id); err == nil && current.PackBlobID == stored.PackBlobID {
		if err := w.kopia.ContentManager().DeleteContent(ctx, id); err != nil {
			return id, err
		}
	}
	return w.write(ctx, kind, data)
}

// Join makes one object of chunks, of which there is at least one.
func (w *Writer) Join(ctx context.Context, kind Kind, chunks []Chunk) (ObjectID, error) {
	if len(chunks) == 1 {
		return chunks[0].Object, nil
	}
	if kind == Data {
		kind = Metadata
	}
	list, err := w.Encode(ctx, kind, chunkList{Stream: "kopia:indirect", Chunks: chunks})
	if err != nil {
		return list, err
	}
	return object.ParseID("I" + list.String())
}

// Encode stores a value as JSON.
func (w *Writer) Encode(ctx context.Context, kind Kind, value any) (ObjectID, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return object.EmptyID, err
	}
	id, _, err := w.Write(ctx, kind, bytes.NewReader(data))
	return id, err
}

func (w *Writer) checkpoint(ctx context.Context) error {
	if !w.checkpointing.TryLock() {
		return nil
	}
	defer w.checkpointing.Unlock()
	atRisk := w.Uploaded() - w.checkpointed
	overdue := atRisk > 0 && time.Since(w.checkpointedAt) > checkpointInterval
	if !overdue && atRisk < min(max(w.checkpointed/4, minCheckpointBytes), maxCheckpointBytes) {
		return nil
	}
	err := w.Flush(ctx)
	w.checkpointed, w.checkpointedAt = w.Uploaded(), time.Now()
	return err
}

// Flush stores all that has been written, after which the repository can read it.
func (w *Writer) Flush(ctx context.Context) error {
	ctx, end := withAbort(ctx)
	defer end()
	return failure(ctx, w.kopia.ContentManager().Flush(ctx))
}

// Commit stores the manifest of a snapshot, and returns once all of it is in the store.
// It fills in what the draft lacks: all but Root, Source, Size and Stamps.
func (w *Writer) Commit(ctx context.Context, draft snapshot.Snapshot, root Root) (snapshot.Snapshot, error) {
	ctx, end := withAbort(ctx)
	defer end()
	draft.Repository, draft.Began = w.repository.ID(), w.began
	id, err := saveManifest(ctx, w.kopia, draft, root)
	if err == nil {
		err = w.kopia.Flush(ctx)
	}
	if err != nil {
		return snapshot.Snapshot{}, failure(ctx, err)
	}
	draft.Manifest = id
	return draft, nil
}
