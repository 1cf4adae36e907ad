package recoverypoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

func (s Prefix) epochsDir() string {
	return fmt.Sprintf("%s%s/epochs/%s/%s/", objectstore.Root, s.Namespace, s.Name, s.Lineage)
}

// WriteEpochMarker notes in a store that an epoch is live. Its first point would come too
// late to say so: a mirror can't sync for as long as the old primary holds on to it.
func (s Prefix) WriteEpochMarker(ctx context.Context, in objectstore.Store, live dr.Promotion) error {
	key := s.epochsDir() + live.Epoch.String()
	if _, err := in.Stat(ctx, key); !errors.Is(err, objectstore.ErrNotFound) {
		return err
	}
	return s.writeKey(ctx, in, key, &Record{Live: &live})
}

// NewerEpoch returns the latest promotion above live that the store
// knows of, or nil. Only an authenticated note or record counts, not a key.
func (s Prefix) NewerEpoch(ctx context.Context, in objectstore.Store, live dr.Epoch) (latest *dr.Promotion, _ error) {
	notes, failure := in.List(ctx, s.epochsDir())
	for _, note := range notes {
		if parseEpoch(path.Base(note.Key)).Number <= live.Number {
			continue
		}
		record, err := s.readKey(ctx, in, note.Key)
		if failure = cmp.Or(failure, err); err == nil && record.Live != nil {
			latest, live = record.Live, record.Live.Epoch
		}
	}
	if latest != nil {
		return latest, nil
	}
	latest, err := s.committer(ctx, in, live)
	return latest, cmp.Or(err, failure)
}

// committer finds a successor by its points, in a store that has missed its note.
func (s Prefix) committer(ctx context.Context, in objectstore.Store, live dr.Epoch) (*dr.Promotion, error) {
	dirs, err := in.Directories(ctx, s.dir())
	if err != nil {
		return nil, err
	}
	var later []dr.Epoch
	for _, dir := range dirs {
		if epoch := parseEpoch(dir); epoch.Number > live.Number {
			later = append(later, epoch)
		}
	}
	slices.SortFunc(later, func(a, b dr.Epoch) int { return cmp.Compare(b.Number, a.Number) })
	var failure error
	for _, epoch := range later {
		ids, err := s.List(ctx, in, epoch)
		for _, id := range ids {
			var record *Record
			if record, err = s.Read(ctx, in, id); err == nil && record.Live != nil {
				return record.Live, nil
			}
		}
		failure = cmp.Or(failure, err)
	}
	return nil, failure
}

// parseEpoch reads an epoch as a key spells it. Any other name gives the zero epoch.
func parseEpoch(name string) dr.Epoch { return dr.PointID(name + "-1").Epoch() }
