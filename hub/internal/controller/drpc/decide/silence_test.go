package decide_test

import (
	"testing"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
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

func TestAWaitForAClusterNamesItsCauseAndTheRemedyThatFits(t *testing.T) {
	kill := func(w *world, name string) { w.sites[name].dead = true }
	for want, test := range map[string]struct {
		play      func(*world)
		condition string
	}{
		"asking west to restore the application's volumes":    {func(w *world) { w.failOver("west") }, dr.ConditionAvailable},
		"asking east to check that the application can move":  {func(w *world) { w.relocate("west") }, dr.ConditionAvailable},
		"east does not answer: bring it back or, if the appl": {func(w *world) { kill(w, "east") }, dr.ConditionWorkloadsReady},
		"west does not answer: bring it back$":                {func(w *world) { kill(w, "west") }, dr.ConditionPeerReady},
		"kubectl lifeboat abort shop -n shop$":                {func(w *world) { kill(w, "west"); w.failOver("west") }, dr.ConditionAvailable},
		"set spec.lost of DRCluster west$":                    {func(w *world) { kill(w, "west"); w.delete(); w.settle() }, dr.ConditionAvailable},
	} {
		w := newWorld("east", "west")
		w.settle()
		test.play(w)
		NewWithT(t).Expect(conditions.Of(w.reconcile().Status.Conditions, test.condition).Message).To(MatchRegexp(want))
	}
}

func TestTheStatusNamesASilentClusterWhileItIsSo(t *testing.T) {
	g, w := NewWithT(t), newWorld("east", "west")
	w.settle()
	w.sites["east"].dead = true
	g.Expect(w.settle().Status.UnavailableClusters).To(Equal([]dr.UnavailableCluster{{Name: "east", Silence: &dr.Silence{}}}))
	w.sites["east"].dead = false
	g.Expect(w.settle().Status.UnavailableClusters).To(BeEmpty())
}
