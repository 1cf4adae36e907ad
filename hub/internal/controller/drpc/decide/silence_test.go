package decide_test

import (
	"testing"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestAFormerPrimaryHearsThatItsSuccessorIsSilent(t *testing.T) {
	g, w := NewWithT(t), newWorld("east", "west")
	east, west := w.sites["east"], w.sites["west"]
	w.settle()
	east.dead = true
	w.failOver("west")
	w.settle()
	g.Expect(east.work.Order).To(And(HaveField("Step", dr.StepStandby), HaveField("PrimarySilent", false)))

	west.dead = true
	w.reconcile()
	g.Expect(east.work.Order.PrimarySilent).To(BeTrue())

	east.dead, west.dead = false, false
	w.settle()
	west.dead = true
	g.Expect(w.reconcile().Orders).To(BeEmpty(), "a standby that follows has nothing to keep")
}

func TestARelocationDoesNotDrainForATargetThatHasFallenSilent(t *testing.T) {
	g, w := NewWithT(t), newWorld("east", "west")
	w.settle()
	w.relocate("west")
	w.settle("west")
	w.sites["west"].dead = true
	w.settle("east")
	g.Expect(w.summary()).To(And(HaveField("East", dr.StepHold), HaveField("Decided", "east"), HaveField("Reason", dr.ReasonWaitingForCluster)))
}
