package recoverypoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	// findTimeout bounds the wait for stores while none has answered with the newest known point.
	findTimeout = 5 * time.Second
	// grace is how long the other stores get to offer a newer point, once one has the newest known.
	grace = 150 * time.Millisecond
	// warmGrace is that time for the first store, which is faster to restore from because the standby's volumes came from it.
	warmGrace = 2 * time.Second
)

// ErrNone means that every store has answered, and none has an eligible point.
var ErrNone = errors.New("no record with volumes")

// Query says which points are eligible.
type Query struct {
	// Stores are asked together. Of equal answers the earlier store wins.
	Stores []string
	// Only, if set, is the only eligible point.
	Only dr.PointID
	// Live makes its base point and its epoch's points eligible, unless Only is set.
	Live dr.Promotion
	// NewestKnown is a point that some store is known to have held.
	NewestKnown dr.PointID
	// OlderThan, if set, passes over that point and all later ones.
	OlderThan dr.PointID
	// Skip lists copies whose data is damaged.
	Skip []Copy
	// ConsistentOnly passes over the live epoch's points that are not crash-consistent.
	ConsistentOnly bool
}

// Admits reports whether the query could return the point.
func (q Query) Admits(point dr.Point) bool {
	if q.Only != "" {
		return point.ID == q.Only
	}
	return slices.Contains(q.inherited(), point.ID) || (point.ID.Epoch() == q.Live.Epoch && (!q.ConsistentOnly || !point.NotCrashConsistent))
}

// inherited lists the eligible points of earlier epochs, newest first. A withdrawal supersedes no write, and its base point
// may be in the primary's store alone, so the newest known point stays eligible.
func (q Query) inherited() []dr.PointID {
	switch base := q.Live.BasePoint; {
	case base == "":
		return nil
	case q.Live.Cause == dr.CauseKeep && q.NewestKnown != "" && q.NewestKnown.Before(base):
		return []dr.PointID{base, q.NewestKnown}
	default:
		return []dr.PointID{base}
	}
}

// Copy is a point in one store.
type Copy struct {
	Store string
	ID    dr.PointID
}

// Found is a record with the store that served it.
type Found struct {
	*Record
	Store string
	// Inconsistent is the newest point that Query.ConsistentOnly has passed over. It is set even if nothing else was found.
	Inconsistent *Record
	// Unreached are the stores that may hold a newer point, since they failed or were not waited for.
	Unreached []string
	// Archive is the point's objects, gzipped, if a standby has kept them. They then need no store.
	Archive []byte
	// listed are all the points in Store, unless the query named one.
	listed []dr.PointID
}

// Copy names what was found.
func (f Found) Copy() Copy { return Copy{Store: f.Store, ID: f.ID} }

type answer struct {
	rank                 int
	record, inconsistent *Record
	listed               []dr.PointID
	err                  error
}

// Find returns the newest eligible point. A store that hangs delays it only while the others lack the
// newest known point. The error says why each store had none, or is version.ErrNewer.
func (p Prefix) Find(ctx context.Context, stores *objectstore.Registry, query Query) (Found, error) {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	answers := make(chan answer, len(query.Stores))
	for rank, name := range query.Stores {
		go func() {
			next := answer{rank: rank}
			next.record, next.inconsistent, next.err = p.newestIn(ctx, stores, name, query, &next.listed)
			answers <- next
		}()
	}
	var (
		best  answer
		found Found
	)
	failures := make([]error, len(query.Stores))
	for range query.Stores {
		next := <-answers
		if next.inconsistent != nil && (found.Inconsistent == nil || found.Inconsistent.ID.Before(next.inconsistent.ID)) {
			found.Inconsistent = next.inconsistent
		}
		if next.err != nil {
			failures[next.rank] = next.err
			continue
		}
		if next.betterThan(best) {
			best = next
		}
		if query.Only != "" && best.rank == 0 {
			break
		}
		if !best.record.ID.Before(query.NewestKnown) {
			defer time.AfterFunc(best.grace(failures[0] != nil), cancel).Stop()
		}
	}
	if err := newerFormatError(failures, best.record); err != nil {
		return Found{}, err
	}
	for rank, failure := range failures {
		if unanswered(failure) {
			found.Unreached = append(found.Unreached, query.Stores[rank])
		}
	}
	if best.record == nil {
		return found, summary(failures)
	}
	found.Record, found.Store, found.listed = best.record, query.Stores[best.rank], best.listed
	return found, nil
}

// unanswered tells a store that has failed from one that is known to have no point.
func unanswered(failure error) bool {
	return failure != nil && !errors.Is(failure, ErrNone) && !errors.Is(failure, objectstore.ErrNotFound) && !errors.Is(failure, ErrDamaged)
}

func summary(failures []error) error {
	texts := make([]string, len(failures))
	for i, failure := range failures {
		texts[i] = failure.Error()
	}
	if slices.ContainsFunc(failures, unanswered) {
		return errors.New(strings.Join(texts, "; "))
	}
	return fmt.Errorf("%w: %s", ErrNone, strings.Join(texts, "; "))
}

// grace is longer while the first store has yet to answer, if there is data to restore.
func (a answer) grace(firstFailed bool) time.Duration {
	if a.rank != 0 && !firstFailed && a.record.HasPast() {
		return warmGrace
	}
	return grace
}

func (a answer) betterThan(b answer) bool {
	return b.record == nil || b.record.ID.Before(a.record.ID) || (a.record.ID == b.record.ID && a.rank < b.rank)
}

func (p Prefix) newestIn(ctx context.Context, stores *objectstore.Registry, name string, query Query, listed *[]dr.PointID) (_, inconsistent *Record, _ error) {
	from, err := stores.Get(name)
	if err != nil {
		return nil, nil, err
	}
	skipped := func(id dr.PointID) bool { return slices.Contains(query.Skip, Copy{Store: name, ID: id}) }
	if skipped(query.Only) {
		return nil, nil, fmt.Errorf("the data of point %s in store %q is damaged", query.Only, name)
	}
	if query.Only != "" {
		record, err := p.Read(ctx, from, query.Only)
		return record, nil, markNewer(err, query.Only)
	}
	if err := from.EnsureLayout(ctx); err != nil {
		return nil, nil, markNewer(err, "")
	}
	if *listed, err = p.listAll(ctx, from); err != nil {
		return nil, nil, err
	}
	ids := slices.DeleteFunc(slices.Clone(*listed), func(id dr.PointID) bool { return id.Epoch() != query.Live.Epoch })
	for _, id := range query.inherited() {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	var firstErr error
	if query.OlderThan != "" {
		ids = slices.DeleteFunc(ids, func(id dr.PointID) bool { return !id.Before(query.OlderThan) })
	}
	for _, id := range slices.DeleteFunc(ids, skipped) {
		record, err := p.Read(ctx, from, id)
		// A relocation ends with an empty point. Failing over to that would start the application on blank volumes.
		if err == nil && !record.Empty() {
			if query.Admits(record.Point) {
				return record, inconsistent, nil
			}
			inconsistent = cmp.Or(inconsistent, record)
		}
		// Fall back to an older record only if this one is known to be missing or damaged.
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) && !errors.Is(err, ErrDamaged) {
			return nil, inconsistent, markNewer(err, id)
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return nil, inconsistent, cmp.Or(firstErr, fmt.Errorf("store %q has %w under %s", name, ErrNone, p.epochDir(query.Live.Epoch)))
}

// tooNew is the error for a point that a later release wrote, or for a whole bucket if id is empty.
type tooNew struct {
	error
	id dr.PointID
}

func (t tooNew) Unwrap() error { return t.error }

// newerFormatError returns the error of a point that is newer than best but has a format that this release cannot
// read. Falling back to best would lose writes that an upgrade of the agent would recover.
func newerFormatError(failures []error, best *Record) error {
	for _, failure := range failures {
		if newer, ok := errors.AsType[tooNew](failure); ok && (best == nil || newer.id == "" || best.ID.Before(newer.id)) {
			return newer
		}
	}
	return nil
}

func markNewer(err error, id dr.PointID) error {
	if errors.Is(err, version.ErrNewer) {
		return tooNew{err, id}
	}
	return err
}
