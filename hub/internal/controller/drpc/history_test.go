package drpc

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestEachTurnOfTheHistoryIsAnnouncedOnce(t *testing.T) {
	g, noon := NewWithT(t), new(metav1.NewTime(time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)))
	begun := dr.ActionRecord{
		Action: dr.RecordedFailover, From: "east", To: "west", Epoch: dr.Epoch{Number: 2}, Outcome: dr.ActionInProgress, RequestedBy: lifeboatv1.Requester{User: "bob", Time: noon},
	}
	done := begun
	done.Outcome, done.Point, done.Loss.After = dr.ActionCompleted, "1-ab-2", noon
	salvaged := done
	salvaged.SalvagedPoint = "1-0-3"
	between := func(before, after dr.ActionRecord) any {
		return historyEvents([]dr.ActionRecord{before}, []dr.ActionRecord{after})
	}
	g.Expect(historyEvents(nil, []dr.ActionRecord{begun})).To(ConsistOf(HaveField("Reason", "FailoverRequested")))
	g.Expect(between(begun, done)).To(ConsistOf(And(HaveField("Reason", "FailoverCompleted"), HaveField("Message",
		"Failover from east to west, requested by bob at 2030-01-01T12:00:00Z. Point: 1-ab-2. Lost: writes after 2030-01-01T12:00:00Z"))))
	g.Expect(between(done, salvaged)).To(ConsistOf(HaveField("Reason", "PointSalvaged")))
	g.Expect(between(salvaged, salvaged)).To(BeEmpty())
}
