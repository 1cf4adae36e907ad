package repository

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"time"

	"github.com/kopia/kopia/repo/blob"
	"github.com/kopia/kopia/repo/content"
	"github.com/kopia/kopia/repo/manifest"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	// cursorBlob holds the time up to which every pack that was due has been read.
	cursorBlob = "lifeboat.verified"
	// SamplesPerCycle is into how many parts a cycle is divided. The cursor is stored after each.
	SamplesPerCycle = 50
)

// Sample reads the packs that have become due since its last call, by any process. Each pack is due once in every cycle.
// It marks corrupt chunks as deleted, so that a Check finds the snapshots that need them.
func (r *Repository) Sample(ctx context.Context, cycle time.Duration) error {
	ctx, end := withAbort(ctx)
	defer end()
	var stored bytes.Buffer
	if err := r.storage.get(ctx, cursorBlob, 0, -1, &stored); err != nil && !errors.Is(err, objectstore.ErrNotFound) {
		return err
	}
	c, now := r.newChecker(AllData), r.kopia.Time()
	for from := resumeAt(stored.String(), now, cycle); from.Before(now); {
		to := slices.MinFunc([]time.Time{from.Add(cycle / SamplesPerCycle), now}, time.Time.Compare)
		if err := c.readPacks(ctx, func(pack blob.ID) bool { return packIsDue(pack, from, to, cycle) }); err != nil {
			return err
		}
		text := to.UTC().Format(time.RFC3339Nano)
		if err := r.storage.call(ctx, stallTimeout, func(ctx context.Context, _ func()) error {
			return r.storage.blobs.Put(ctx, cursorBlob, strings.NewReader(text), int64(len(text)))
		}); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// resumeAt interprets a stored cursor. One that can't be trusted has everything read, and a repository that has none yet begins a cycle.
func resumeAt(cursor string, now time.Time, cycle time.Duration) time.Time {
	if cursor == "" {
		return now.Add(-cycle / SamplesPerCycle)
	}
	at, err := time.Parse(time.RFC3339Nano, cursor)
	if err != nil || now.Sub(at).Abs() > cycle {
		return now.Add(-cycle)
	}
	return at
}

// packIsDue reports whether the pack's moment in the cycle lies at or after from, and before to. That moment depends on its name alone.
func packIsDue(pack blob.ID, from, to time.Time, cycle time.Duration) bool {
	moment := int64(float64(crc32.ChecksumIEEE([]byte(pack))) / (1 << 32) * float64(cycle))
	wait := (moment - from.UnixNano()%int64(cycle) + int64(cycle)) % int64(cycle)
	return wait < to.UnixNano()-from.UnixNano()
}

// readPacks leaves out manifests, which Protect looks after: kopia would take a deleted one for a snapshot that nobody needs.
func (c *checker) readPacks(ctx context.Context, due func(blob.ID) bool) error {
	var infos []content.Info
	if err := c.repository.kopia.ContentReader().IterateContents(ctx, content.IterateOptions{}, func(info content.Info) error {
		if info.ContentID.Prefix() != manifest.ContentPrefix && due(info.PackBlobID) {
			infos = append(infos, info)
		}
		return nil
	}); err != nil {
		return readFailure(ctx, err)
	}
	// In this order one request serves many small contents.
	slices.SortFunc(infos, func(a, b content.Info) int {
		return cmp.Or(cmp.Compare(a.PackBlobID, b.PackBlobID), cmp.Compare(a.PackOffset, b.PackOffset))
	})
	if err := despiteDamage(infos, func(info content.Info) error { return c.readBack(ctx, info) }); err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	defer clear(c.corrupt)
	return c.discardCorrupt(ctx)
}
