package decide

import (
	"fmt"
	"slices"
	"strings"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/coverage"
)

// uncaptured names the application's data that a move would leave behind.
func (o Observed) uncaptured() conditions.Condition {
	if len(o.Volumes.Uncaptured) == 0 {
		return conditions.Condition{}
	}
	return conditions.Stalled(dr.ReasonDataNotCaptured, "%s", coverage.Describe(o.Volumes.Uncaptured, "spec.pvcSelector"))
}

// withUncaptured adds the data that is not captured to what else is wrong with replication, so that neither fault hides the other.
func (o Observed) withUncaptured(other conditions.Condition) conditions.Condition {
	uncaptured := o.uncaptured()
	switch {
	case uncaptured.IsZero():
		return other
	case other.Stalled || other.Reason == string(dr.ReasonNoPVCs) || other.Reason == string(dr.ReasonSyncOverdue):
		other.Message += ". Also, " + uncaptured.Message
		return other
	default:
		return uncaptured
	}
}

// maxNotes bounds the notes that a condition spells out.
const maxNotes = 8

// notes says what is left out of the points although nobody has told Lifeboat itself so.
func (o Observed) notes() string {
	others := slices.DeleteFunc(slices.Sorted(slices.Values(o.Sync.Notes)), func(note string) bool { return slices.Contains(o.Volumes.Notes, note) })
	notes := slices.Concat(o.Volumes.Notes, others)
	if more := len(notes) - maxNotes; more > 0 {
		notes = append(notes[:maxNotes], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(notes, "; ")
}
