package repository

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/kopia/kopia/repo/manifest"
	kopiasnapshot "github.com/kopia/kopia/snapshot"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// StockSnapshot describes a snapshot that kopia's own uploader has made, by the ID of its manifest.
func (r *Repository) StockSnapshot(ctx context.Context, id string) (snapshot.Snapshot, error) {
	ctx, end := withAbort(ctx)
	defer end()
	m, err := kopiasnapshot.LoadSnapshot(ctx, r.kopia, manifest.ID(id))
	if err != nil {
		return snapshot.Snapshot{}, readFailure(ctx, fmt.Errorf("snapshot %.64q: %w", id, err))
	}
	top := m.RootEntry
	if m.IncompleteReason != "" || top == nil || top.Type != kopiasnapshot.EntryTypeDirectory || top.DirSummary == nil || top.DirSummary.FatalErrorCount > 0 {
		return snapshot.Snapshot{}, fmt.Errorf("%w: snapshot %.64q is not a whole tree of files", ErrDamaged, id)
	}
	found := r.snapshotOf(m)
	// Unlike the manifest's statistics, the summary counts the files that an incremental upload has skipped.
	found.Size = top.DirSummary.TotalFileSize
	found.Stock = &snapshot.StockRoot{Mode: fs.FileMode(top.Permissions), Modified: top.ModTime.ToTime().UTC(), Owner: snapshot.Owner{UID: top.UserID, GID: top.GroupID}}
	return found, nil
}

// StockSegments is Segments for a file of such a snapshot. kopia cuts by content, so a segment may start anywhere and exceed SegmentSize.
func (r *Repository) StockSegments(ctx context.Context, id ObjectID, size int64) ([]Segment, error) {
	chunks, err := r.Chunks(ctx, id, size)
	if err != nil {
		return nil, err
	}
	if _, err := sizeOf(chunks); err != nil {
		return nil, err
	}
	segments, end := make([]Segment, 0, len(chunks)), int64(0)
	for _, chunk := range chunks {
		if chunk.Start != end {
			break
		}
		segments, end = append(segments, Segment{{Start: end, Length: chunk.Length, Object: chunk.Object}}), end+chunk.Length
	}
	if len(segments) != len(chunks) || end != size {
		return nil, fmt.Errorf("%w: the file's chunks do not add up", ErrDamaged)
	}
	return segments, nil
}
