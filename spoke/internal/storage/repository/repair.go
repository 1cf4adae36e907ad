package repository

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// Heal stores again what is lost of a snapshot, from a snapshot of the same data in another repository. The two have
// different keys, and so different IDs for the same bytes: they are matched by path and offset. What differs stays lost.
func (r *Repository) Heal(ctx context.Context, damaged snapshot.Snapshot, from *Repository, whole snapshot.Snapshot) error {
	own, ownErr := r.RootOf(damaged)
	other, otherErr := from.RootOf(whole)
	if err := cmp.Or(ownErr, otherErr); err != nil {
		return err
	}
	w, err := r.NewWriter(ctx, true)
	if err != nil {
		return err
	}
	defer w.Close(ctx)
	w.Source = damaged.Source
	err = newCopier(w, from).heal(ctx, r.newWalker(r.newChecker(Existence).check), own, other)
	return cmp.Or(w.Flush(ctx), err)
}

// plainRoot stands in for the attributes of a snapshot's top, which only stock kopia takes from the manifest.
func plainRoot(id ObjectID, s snapshot.Snapshot) Root {
	if kindOfObject(id) == Directory {
		return Root{Mode: fs.ModeDir | 0o755, Modified: s.Began}
	}
	return Root{Mode: 0o600, Modified: s.Began}
}

// heal descends to the smallest damaged parts of own, and copies their counterparts.
func (c *copier) heal(ctx context.Context, tree *walker, own, other ObjectID) error {
	if err := tree.walk(ctx, own); !errors.Is(err, ErrDamaged) {
		return err
	}
	parts, err := tree.repository.partsOf(ctx, own)
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}
	if len(parts) == 0 {
		_, err := c.copy(ctx, other, Pair{})
		return err
	}
	others, err := c.from.partsOf(ctx, other)
	if err != nil {
		return err
	}
	counterparts := make(map[string]ObjectID, len(others))
	for _, p := range others {
		counterparts[p.Name] = p.Object
	}
	return despiteDamage(parts, func(p part) error {
		if counterpart, found := counterparts[p.Name]; found {
			return c.heal(ctx, tree, p.Object, counterpart)
		}
		return nil
	})
}
