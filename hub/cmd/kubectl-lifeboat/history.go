package main

import (
	"cmp"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func (p *page) history(records []dr.ActionRecord) {
	var rows [][]string
	for _, record := range records {
		lost := record.Loss.String()
		if record.Outcome == dr.ActionInProgress && !record.WentLive() {
			lost = "nothing yet"
		}
		if record.SalvagedPoint != "" {
			lost += "; see salvaged point " + record.SalvagedPoint
		}
		rows = append(rows, []string{
			string(record.Action), record.From, cmp.Or(record.To, record.Policy), record.RequestedBy.String(), stamp(cmp.Or(record.RequestedBy.Time, &record.StartTime)),
			stamp(record.CompletionTime), string(record.Outcome), record.Point, lost,
		})
	}
	p.table("History", rows, "ACTION", "FROM", "TO", "REQUESTED BY", "REQUESTED", "ENDED", "OUTCOME", "POINT", "LOST")
}
