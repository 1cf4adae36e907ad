package application

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestPointBeforeTakesNoWriteThatWasGivenUp(t *testing.T) {
	type status = dr.DRPlacementControlStatus
	at := func(minute int) metav1.Time {
		return metav1.NewTime(time.Unix(1e9, 0).Add(time.Duration(minute) * time.Minute))
	}
	newHub := func(s *status) { s.History = nil }
	for name, test := range map[string]struct {
		minute int
		change func(*status)
		want   dr.PointID
	}{
		"before the rollback":        {25, func(*status) {}, "1-a-20"},
		"just after it":              {35, func(*status) {}, "1-a-10"},
		"after the next point":       {45, func(*status) {}, "2-b-40"},
		"under a new hub":            {35, newHub, "1-a-10"},
		"which knows earlier points": {25, newHub, "1-a-20"},
		"after a later move":         {35, func(s *status) { s.Protection.Live = &dr.Promotion{Epoch: dr.Epoch{Number: 3}, BasePoint: "2-b-40"} }, "1-a-10"},
		"the saved point is damaged": {35, func(s *status) { s.RecoveryPoints[1].Damaged = true }, "1-a-10"},
		"the base point is damaged":  {35, func(s *status) { s.RecoveryPoints[3].Damaged = true }, ""},
		"the rollback was withdrawn": {35, func(s *status) { s.History[0].Point, s.Protection.Live.BasePoint = "", "1-a-30" }, "1-a-30"},
	} {
		live := &dr.Promotion{Epoch: dr.Epoch{Number: 2, ID: "b"}, BasePoint: "1-a-10"}
		drpc := &dr.DRPlacementControl{Status: status{
			Protection: &dr.Protection{Live: live},
			History:    []dr.ActionRecord{{Action: dr.RecordedRollback, Epoch: live.Epoch, Point: "1-a-10", StartTime: at(29)}},
			RecoveryPoints: []dr.Point{
				{ID: "2-b-40", CaptureTime: at(40)}, {ID: "1-a-30", CaptureTime: at(30), KeepUntil: new(at(99))},
				{ID: "1-a-20", CaptureTime: at(20)}, {ID: "1-a-10", CaptureTime: at(10)},
			},
		}}
		test.change(&drpc.Status)
		var got dr.PointID
		if point := PointBefore(drpc, at(test.minute).Time); point != nil {
			got = point.ID
		}
		NewWithT(t).Expect(got).To(Equal(test.want), name)
	}
}
