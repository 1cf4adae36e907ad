package maintenance

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// Record is what retention needs to know of a point's record.
type Record struct {
	dr.Point
	Base    dr.PointID
	History dr.History
	// Empty means that it has no volumes at all.
	Empty bool
	// Data are the snapshots that it refers to.
	Data []Data
}

// metadataHistory is the retention for points that hold only metadata. A mirror cannot be rolled
// back, so older points are useful only if the newest record is damaged.
var metadataHistory = dr.History{Last: 3, Salvaged: 3}

// Expired returns the records of one lineage that retention does not keep, newest first.
func Expired(records []Record) []Record {
	ranked := slices.SortedFunc(slices.Values(records), func(a, b Record) int { return recoverypoint.Compare(a.ID, b.ID) })
	var (
		policy                 dr.History
		moved, mirrored, empty []dr.Point
	)
	for _, record := range ranked {
		if !record.Salvaged {
			policy = cmp.Or(policy, record.History)
		}
		// Count each kind separately, so that points without data never push out points with data.
		switch {
		case len(record.Data) > 0:
			moved = append(moved, record.Point)
		case record.Empty:
			empty = append(empty, record.Point)
		default:
			mirrored = append(mirrored, record.Point)
		}
	}
	kept := bases(ranked)
	for _, point := range slices.Concat(recoverypoint.Kept(policy, moved), recoverypoint.Kept(metadataHistory, mirrored), recoverypoint.Kept(metadataHistory, empty)) {
		kept.Insert(point.ID)
	}
	return slices.DeleteFunc(ranked, func(record Record) bool { return kept.Has(record.ID) })
}

// bases returns the base points of the epochs that may be live.
func bases(ranked []Record) sets.Set[dr.PointID] {
	ids := sets.New[dr.PointID]()
	var highest int64
	for _, record := range ranked {
		number := record.ID.Epoch().Number
		if number < highest {
			break
		}
		if ids.Insert(record.Base); !record.Salvaged {
			highest = number
		}
	}
	return ids
}

// Unpinned returns the records of a lineage that the hub's pins do not cover.
func Unpinned(records []Record, lineage string, pins []lifeboatv1.Pin) []Record {
	records = slices.Clone(records)
	for _, pin := range pins {
		if pin.Lineage == lineage {
			records = slices.DeleteFunc(records, func(record Record) bool { return pin.All || slices.Contains(pin.Points, string(record.ID)) })
		}
	}
	return records
}

const (
	// supersededGrace is how long a snapshot without a record is kept, since the record is written last.
	supersededGrace = 48 * time.Hour
	// latestGrace applies instead if only other sources of its application have a later snapshot with a record: it
	// may belong to a salvaged point, which is made beside those. Without any, its point may still be in the making.
	latestGrace = 30 * 24 * time.Hour
)

// KeepFunc returns a function that reports whether a snapshot must be kept. records are all those of a
// namespace, and released holds the manifests of the records that retention has deleted.
func KeepFunc(records []Record, released sets.Set[string], now time.Time) func(snapshot.Snapshot) bool {
	manifests, referred := sets.New[string](), sets.New[repository.Identity]()
	// latest is when the last snapshot with a record began, by source and by application.
	latest := map[string]time.Time{}
	for _, record := range records {
		for _, data := range record.Data {
			manifests.Insert(data.Manifest)
			referred.Insert(repository.IdentityOf(data.Snapshot))
			for _, key := range []string{data.Source, applicationOf(data.Source)} {
				if data.Began.After(latest[key]) {
					latest[key] = data.Began
				}
			}
		}
	}
	return func(s snapshot.Snapshot) bool {
		switch {
		// Retention always leaves one record, so a listing without any is not to be trusted.
		case len(records) == 0, !strings.HasPrefix(s.Source, "dr/") && !strings.HasPrefix(s.Source, "dr@"):
			return true
		case manifests.Has(s.Manifest), referred.Has(repository.IdentityOf(s)):
			return true
		case released.Has(s.Manifest):
			return false
		case latest[s.Source].After(s.Began):
			return now.Sub(s.Began) < supersededGrace
		case latest[applicationOf(s.Source)].After(s.Began):
			return now.Sub(s.Began) < latestGrace
		}
		return true
	}
}

// applicationOf returns the start that all the sources of a point's application share.
func applicationOf(source string) string {
	owner, rest, _ := strings.Cut(source, "/")
	name, _, _ := strings.Cut(rest, "/")
	return owner + "/" + name + "/"
}
