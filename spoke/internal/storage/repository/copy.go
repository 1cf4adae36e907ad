package repository

import (
	"bytes"
	"context"
	"errors"
	"regexp"

	"github.com/kopia/kopia/repo/content"
	"github.com/kopia/kopia/repo/object"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// Pair is an object of one repository, with its copy in another.
type Pair struct{ Original, Copy ObjectID }

// CopyOptions are all optional.
type CopyOptions struct {
	// Earlier is the root of a snapshot that was copied between the same two repositories. What the two snapshots share is not read again.
	Earlier Pair
	// Progress is told the size of each chunk that is read.
	Progress func(bytes int64)
}

// CopyFrom stores a snapshot of another repository as a new one of this.
func (r *Repository) CopyFrom(ctx context.Context, from *Repository, s snapshot.Snapshot, options CopyOptions) (snapshot.Snapshot, error) {
	root, err := from.RootOf(s)
	if err != nil {
		return s, err
	}
	w, err := r.NewWriter(ctx, true)
	if err != nil {
		return s, err
	}
	defer w.Close(ctx)
	w.Source = s.Source
	c := newCopier(w, from)
	c.progress = options.Progress
	if root, err = c.copy(ctx, root, options.Earlier); err != nil {
		return s, err
	}
	s.Root, s.Stamps, s.Scan, s.Listing = root.String(), "", "", ""
	return w.Commit(ctx, s, plainRoot(root, s))
}

// copier copies objects so that they get the IDs that an upload of the same files would give them.
type copier struct {
	to       *Writer
	from     *Repository
	copied   map[ObjectID]ObjectID
	progress func(bytes int64)
	// held finds a missing part of an earlier copy, and makes the others part of the new snapshot.
	held *walker
}

func newCopier(to *Writer, from *Repository) *copier {
	use := func(ctx context.Context, id content.ID) error {
		held, err := to.Reuse(ctx, object.DirectObjectID(id))
		if err == nil && !held {
			return ErrDamaged
		}
		return err
	}
	c := &copier{to: to, from: from, copied: map[ObjectID]ObjectID{}, held: to.repository.newWalker(use)}
	c.held.visitOptional = use
	return c
}

// copy returns the ID of an object's copy. earlier is the version of the object that was copied before, if there is one.
func (c *copier) copy(ctx context.Context, id ObjectID, earlier Pair) (copied ObjectID, err error) {
	if copied, done := c.copied[id]; done {
		return copied, nil
	}
	if reused, err := c.reuse(ctx, id, earlier); reused || err != nil {
		return earlier.Copy, err
	}
	_, _, direct := id.ContentID()
	switch kind := kindOfObject(id); {
	case kind == Directory:
		copied, err = c.copyDirectory(ctx, id, earlier)
	case direct:
		data, err := c.from.Read(ctx, id)
		if err != nil {
			return id, err
		}
		if c.progress != nil {
			c.progress(int64(len(data)))
		}
		return c.to.WriteChunk(ctx, kind, data)
	default:
		copied, err = c.copyChunks(ctx, id, earlier)
	}
	if err == nil {
		c.copied[id] = copied
	}
	return copied, err
}

// reuse reports whether the object is the earlier one, and all of that one's copy is still there.
func (c *copier) reuse(ctx context.Context, id ObjectID, earlier Pair) (bool, error) {
	if id != earlier.Original || earlier.Copy == object.EmptyID {
		return false, nil
	}
	err := c.held.walk(ctx, earlier.Copy)
	return err == nil, ignoreDamage(err)
}

// ignoreDamage is for reads of an earlier version, which may have expired, and without which all is copied again.
func ignoreDamage(err error) error {
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	return err
}

// copies maps the parts of an earlier object to their copies.
type copies map[ObjectID]ObjectID

func (known copies) pairOf(original ObjectID) Pair { return Pair{original, known[original]} }

// readPair reads the parts of an earlier object and of its copy, which are in the same order. It returns none if either is lost.
func readPair[Part any](c *copier, earlier Pair, read func(*Repository, ObjectID) ([]Part, error)) (original, copied []Part, err error) {
	if earlier.Copy == object.EmptyID {
		return nil, nil, nil
	}
	if original, err = read(c.from, earlier.Original); err == nil {
		copied, err = read(c.to.repository, earlier.Copy)
	}
	if err != nil || len(original) != len(copied) {
		return nil, nil, ignoreDamage(err)
	}
	return original, copied, nil
}

func (c *copier) copyChunks(ctx context.Context, id ObjectID, earlier Pair) (ObjectID, error) {
	chunks, err := c.from.Chunks(ctx, id, 0)
	if err != nil {
		return id, err
	}
	if kindOfObject(earlier.Original) == Directory {
		earlier = Pair{}
	}
	original, copied, err := readPair(c, earlier, func(r *Repository, id ObjectID) ([]Chunk, error) { return r.Chunks(ctx, id, 0) })
	if err != nil {
		return id, err
	}
	known := copies{}
	for i, chunk := range original {
		known[chunk.Object], known[chunk.PageHashes] = copied[i].Object, copied[i].PageHashes
	}
	for _, segment := range segmentsOf(chunks) {
		if err := c.copySegment(ctx, segment, known); err != nil {
			return id, err
		}
	}
	return c.to.Join(ctx, Data, chunks)
}

// copySegment gives a segment the IDs of its copy.
func (c *copier) copySegment(ctx context.Context, s Segment, known copies) (err error) {
	if s.hashes() != object.EmptyID {
		s[len(s)-1].PageHashes, err = c.copyPageHashes(ctx, s, known.pairOf(s.hashes()))
	}
	for i := 0; i < len(s) && err == nil; i++ {
		s[i].Object, err = c.copy(ctx, s[i].Object, known.pairOf(s[i].Object))
	}
	return err
}

func (c *copier) copyPageHashes(ctx context.Context, s Segment, earlier Pair) (ObjectID, error) {
	if reused, err := c.reuse(ctx, s.hashes(), earlier); reused || err != nil {
		return earlier.Copy, err
	}
	hashes, err := c.from.pageHashes(ctx, s)
	if err != nil {
		return s.hashes(), err
	}
	return c.to.WriteChunk(ctx, Metadata, hashes)
}

// objectField can't match within a file's name, where JSON escapes every quote.
var objectField = regexp.MustCompile(`"obj":"(\w+)"`)

// copyDirectory changes only the IDs in a listing. Decoding and encoding it might change other bytes, and so its own ID.
func (c *copier) copyDirectory(ctx context.Context, id ObjectID, earlier Pair) (ObjectID, error) {
	listing, err := c.from.Read(ctx, id)
	if err != nil {
		return id, err
	}
	versions, err := c.earlierEntries(ctx, id, earlier)
	if err != nil {
		return id, err
	}
	var translated bytes.Buffer
	done := 0
	for _, match := range objectField.FindAllSubmatchIndex(listing, -1) {
		entry, err := object.ParseID(string(listing[match[2]:match[3]]))
		if err == nil {
			entry, err = c.copy(ctx, entry, versions[entry])
		}
		if err != nil {
			return id, err
		}
		translated.Write(listing[done:match[2]])
		translated.WriteString(entry.String())
		done = match[3]
	}
	translated.Write(listing[done:])
	id, _, err = c.to.Write(ctx, Directory, &translated)
	return id, err
}

// earlierEntries gives each entry of a directory its earlier version: the same object under any name, or else what had its name.
func (c *copier) earlierEntries(ctx context.Context, id ObjectID, earlier Pair) (map[ObjectID]Pair, error) {
	if kindOfObject(earlier.Original) != Directory {
		return nil, nil
	}
	original, copied, err := readPair(c, earlier, func(r *Repository, id ObjectID) ([]part, error) { return r.partsOf(ctx, id) })
	if len(original) == 0 {
		return nil, err
	}
	versions, byName := map[ObjectID]Pair{}, map[string]Pair{}
	for i, entry := range original {
		pair := Pair{entry.Object, copied[i].Object}
		versions[entry.Object], byName[entry.Name] = pair, pair
	}
	entries, err := c.from.partsOf(ctx, id)
	for _, entry := range entries {
		if _, same := versions[entry.Object]; !same {
			versions[entry.Object] = byName[entry.Name]
		}
	}
	return versions, err
}
