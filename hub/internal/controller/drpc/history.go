package drpc

import (
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// historyEvents has an Event for each action that has begun, has ended or has got a salvaged point, oldest first.
func historyEvents(before, after []dr.ActionRecord) (events []conditions.Condition) {
	for _, record := range slices.Backward(after) {
		var known dr.ActionRecord
		// A protection begins before it has an epoch.
		if at := slices.IndexFunc(before, func(earlier dr.ActionRecord) bool {
			return earlier.Action == record.Action && (earlier.Epoch == record.Epoch && earlier.StartTime.Equal(&record.StartTime) || record.Action == dr.RecordedProtect)
		}); at >= 0 {
			known = before[at]
		}
		switch action := string(record.Action); {
		case known.Outcome != record.Outcome && record.Outcome == dr.ActionInProgress:
			events = append(events, conditions.True(action+"Requested", "%s", describeAction(&record)))
		case known.Outcome != record.Outcome:
			events = append(events, conditions.True(action+string(record.Outcome), "%s", describeAction(&record)))
		case known.SalvagedPoint != record.SalvagedPoint:
			events = append(events, conditions.True("PointSalvaged", "%s", describeAction(&record)))
		}
	}
	return events
}

func describeAction(record *dr.ActionRecord) string {
	text := string(record.Action)
	add := func(words, value string) {
		if value != "" {
			text += words + value
		}
	}
	add(" from ", record.From)
	if record.From == "" {
		add(" on ", record.To)
	} else {
		add(" to ", record.To)
	}
	add(" to ", record.Policy)
	add(", requested by ", record.RequestedBy.String())
	if asked := record.RequestedBy.Time; asked != nil {
		add(" at ", asked.UTC().Format(time.RFC3339))
	}
	add(". Point: ", record.Point)
	if record.Outcome != dr.ActionInProgress {
		add(". Lost: ", record.Loss.String())
	}
	add(". Salvaged point: ", record.SalvagedPoint)
	return text
}
