package drdrill

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestAScheduledRunNamesItsScheduleAndKeepsItsCheck(t *testing.T) {
	g, s := NewWithT(t), newScene()
	s.drill.Namespace, s.drill.Name, s.requester.User = "shop", "hourly", "alice"
	s.drill.Spec.Check = &lifeboatv1.DrillCheck{Image: "bash", Command: lifeboatv1.Command{Command: []string{"sh", "-c", "test -s log"}}}
	s.hourly()
	s.after(time.Hour)
	s.complete()
	s.drill.Spec.Check = nil
	s.after(time.Hour)
	s.reconcile()
	g.Expect(s.drill.Status.Command).To(BeEmpty())
	g.Expect(s.drill.Status.Earlier).To(ConsistOf(And(
		HaveField("RequestedBy.String()", "the schedule of DRDrill shop/hourly"), HaveField("Command", `sh -c "test -s log"`), HaveField("Primary", "east"))))
}
