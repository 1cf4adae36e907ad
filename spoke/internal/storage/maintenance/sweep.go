package maintenance

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

const (
	// overtakenMargin spares a snapshot that no record names, since a record is written last.
	overtakenMargin = 48 * time.Hour
	// latestMargin does so while no later snapshot of its source has a record either:
	// the first sync of another volume of its point may take days.
	latestMargin = 30 * 24 * time.Hour
)

// Spared returns the test of which snapshots must stay. The records are all of a
// namespace's, and released holds the manifests of records that retention deleted.
func Spared(records []Record, released sets.Set[string], now time.Time) func(snapshot.Snapshot) bool {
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
		// Retention always leaves a record, so a listing without one proves nothing.
		case len(records) == 0, !strings.HasPrefix(s.Source, "dr/") && !strings.HasPrefix(s.Source, "dr@"), referred.Has(s.Manifest):
			return true
		case released.Has(s.Manifest):
			return false
		case latest[s.Source].After(s.Began):
			return now.Sub(s.Began) < overtakenMargin
		}
		return now.Sub(s.Began) < latestMargin
	}
}
