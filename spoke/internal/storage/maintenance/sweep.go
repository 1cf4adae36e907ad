package maintenance

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const (
	// supersededGrace is how long a snapshot without a record is kept, since the record is written last.
	supersededGrace = 48 * time.Hour
	// latestGrace applies instead while no later snapshot of its source has a record either: the
	// first sync of another volume of the same point may take days.
	latestGrace = 30 * 24 * time.Hour
)

// KeepFunc returns a function that reports whether a snapshot must be kept. records are all those of a
// namespace, and released holds the manifests of the records that retention has deleted.
func KeepFunc(records []Record, released sets.Set[string], now time.Time) func(snapshot.Snapshot) bool {
	referred, latest := sets.New[string](), map[string]time.Time{}
	for _, record := range records {
		for _, data := range record.Data {
			referred.Insert(data.Manifest)
			if data.Began.After(latest[data.Source]) {
				latest[data.Source] = data.Began
			}
		}
	}
	return func(s snapshot.Snapshot) bool {
		switch {
		// Retention always leaves one record, so a listing without any is not to be trusted.
		case len(records) == 0, !strings.HasPrefix(s.Source, "dr/") && !strings.HasPrefix(s.Source, "dr@"), referred.Has(s.Manifest):
			return true
		case released.Has(s.Manifest):
			return false
		case latest[s.Source].After(s.Began):
			return now.Sub(s.Began) < supersededGrace
		}
		return now.Sub(s.Began) < latestGrace
	}
}
