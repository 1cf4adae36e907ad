package backuprecord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// Original says which tree in another bucket one of a copy's snapshots was made from.
type Original struct {
	// Source is that of the copy's snapshot.
	Source string `json:"source"`
	// Repository and Root are the original snapshot's.
	Repository string `json:"repository"`
	Root       string `json:"root"`
}

// Copy makes a backup in one bucket from a backup in another. The copy has its own record and data, under its own bucket's key.
type Copy struct {
	From, To Location
	// Name is that of the copy's Backup.
	Name string
	// Tenant means that the backup may hold no namespace but the copy's own.
	Tenant bool
	// Pace may delay each upload.
	Pace func(ctx context.Context, bytes int64) error
	// Meter returns the function that is told how much of a snapshot has been copied.
	Meter func(source string) func(done, total int64)
}

// Run returns the record that it has committed. After a failure it can be run again, and uploads only what is still missing.
func (c Copy) Run(ctx context.Context) (*Record, error) {
	record, err := c.readOriginal(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.To.Begin(ctx, record.Namespaces); err != nil {
		return nil, err
	}
	earlier, err := c.earlierCopies(ctx, record)
	if err != nil {
		return nil, err
	}
	// The objects are in the repository of the backup's own namespace, which differs if the original was imported into another.
	sourceNamespaces := map[*snapshot.Snapshot]string{}
	for namespace, s := range c.From.Snapshots(record) {
		sourceNamespaces[s] = namespace
		c.Meter(s.Source)(0, s.Size)
	}
	record.Originals = nil
	for namespace, s := range c.To.Snapshots(record) {
		copied, err := c.copySnapshot(ctx, sourceNamespaces[s], namespace, scopeOf(record, s), *s, earlier[contentOf(s.Source)])
		if err != nil {
			return nil, fmt.Errorf("copy %s from store %s to store %s: %w", contentOf(s.Source), c.From.Store.Name(), c.To.Store.Name(), err)
		}
		record.Originals = append(record.Originals, Original{Source: copied.Source, Repository: s.Repository, Root: s.Root})
		*s = copied
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	record.Stored, record.Name, record.Run.LockedUntil = c.To.Stored, c.Name, nil
	// A cancel that comes now is too late: the phase must say whether there is a record.
	return record, c.To.Commit(context.WithoutCancel(ctx), record)
}

func (c Copy) readOriginal(ctx context.Context) (*Record, error) {
	record, err := c.From.Read(ctx)
	switch own := c.To.Stored.Namespace; {
	case errors.Is(err, objectstore.ErrNotFound):
		return nil, fmt.Errorf("store %s has no record of the original, which was deleted or lost: take a new backup", c.From.Store.Name())
	case err != nil:
		return nil, err
	case c.Tenant && slices.ContainsFunc(c.From.withOwn(record.Namespaces), func(namespace string) bool { return namespace != own }):
		return nil, fmt.Errorf("the original holds other namespaces than %s: copy it in an admin namespace", own)
	}
	// The hub may not know yet that two addresses lead to one bucket.
	switch _, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) (objectstore.Object, error) {
		return c.To.Store.Stat(ctx, c.From.key(recordName))
	}); {
	case err == nil:
		return nil, fmt.Errorf("store %s holds the original too, so it is store %s under another name: name another bucket", c.To.Store.Name(), c.From.Store.Name())
	case !errors.Is(err, objectstore.ErrNotFound):
		return nil, err
	}
	return record, nil
}

// contentOf is a snapshot's source without its backup's prefix, such as objects or volumes/shop/data.
func contentOf(source string) string {
	_, content, _ := strings.Cut(strings.TrimPrefix(source, "backup/"), "/")
	return content
}

// scopeOf gives a volume a repository of its own, even if an older release stored the original with the rest of its namespace.
func scopeOf(record *Record, s *snapshot.Snapshot) repository.Scope {
	for _, volume := range record.Volumes {
		if volume.Data == s {
			return repository.VolumeScope(volume.Name)
		}
	}
	return repository.ScopeOf(s.Repository)
}

// earlierCopy is a snapshot of an earlier copy, with what it was made from.
type earlierCopy struct {
	original Original
	copied   snapshot.Snapshot
}

// pair is empty unless the earlier copy was made between the same two repositories.
func (e earlierCopy) pair(from, to *repository.Repository) repository.Pair {
	original, originalErr := from.RootOf(snapshot.Snapshot{Repository: e.original.Repository, Root: e.original.Root})
	copied, copiedErr := to.RootOf(e.copied)
	if originalErr != nil || copiedErr != nil {
		return repository.Pair{}
	}
	return repository.Pair{Original: original, Copy: copied}
}

// earlierCopies returns the snapshots of the newest copy of a backup like this one, by their contents.
func (c Copy) earlierCopies(ctx context.Context, next *Record) (map[string]earlierCopy, error) {
	found := map[string]earlierCopy{}
	err := c.To.search(ctx, func(record *Record) bool {
		if len(found) == 0 && record.sameSelection(next) && record.Schedule == next.Schedule && (record.Dump == nil) == (next.Dump == nil) {
			for _, s := range c.To.Snapshots(record) {
				if at := slices.IndexFunc(record.Originals, func(o Original) bool { return o.Source == s.Source }); at >= 0 {
					found[contentOf(s.Source)] = earlierCopy{record.Originals[at], *s}
				}
			}
		}
		return len(found) > 0
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return found, nil // A long search only costs the reads that it would have spared.
	}
	return found, err
}

// copySnapshot opens one pair of repositories at a time, to bound the agent's memory.
func (c Copy) copySnapshot(ctx context.Context, fromNamespace, toNamespace string, scope repository.Scope, s snapshot.Snapshot, earlier earlierCopy) (snapshot.Snapshot, error) {
	from, err := c.From.Readable(ctx, fromNamespace, s.Repository)
	if err != nil {
		return s, err
	}
	defer func() { _ = from.Close(context.WithoutCancel(ctx)) }()
	id, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) (string, error) {
		return repository.EnsureFor(ctx, c.To.Store, toNamespace, scope)
	})
	if err != nil {
		return s, err
	}
	to, err := c.To.open(ctx, toNamespace, id, repository.Options{Pace: c.Pace})
	if err != nil {
		return s, err
	}
	defer func() { _ = to.Close(context.WithoutCancel(ctx)) }() // All is flushed by then.

	report, done := c.Meter(s.Source), int64(0)
	s.Source = c.To.SourcePrefix() + contentOf(s.Source)
	copied, err := to.CopyFrom(ctx, from, s, repository.CopyOptions{Earlier: earlier.pair(from, to), Progress: func(bytes int64) {
		done += bytes
		report(min(done, s.Size), s.Size)
	}})
	if err != nil {
		return s, err
	}
	report(s.Size, s.Size)
	damage, err := to.Check(ctx, []snapshot.Snapshot{copied}, repository.Existence)
	return copied, cmp.Or(err, cmp.Or(damage...))
}
