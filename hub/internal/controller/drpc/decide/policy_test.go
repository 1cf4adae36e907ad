package decide_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

var threeSites = []string{"east", "west", "north"}

// underOldPolicy has the application on east, with west as its standby, and a third site that is ready for anything.
func underOldPolicy() *world {
	w := newWorld("east", "west")
	w.sites["north"] = &site{}
	for _, s := range w.sites {
		s.conditions = []metav1.Condition{
			{Type: dr.ConditionNextPolicyReady, Status: metav1.ConditionTrue}, {Type: dr.ConditionClusterDataReady, Status: metav1.ConditionTrue},
		}
	}
	w.settle()
	return w
}

func (w *world) changePolicy(interval dr.Interval, clusters ...string) {
	w.policy = &dr.DRPolicy{Spec: dr.DRPolicySpec{Replication: dr.Replication{SchedulingInterval: interval}}}
	for _, name := range clusters {
		w.policy.Status.Clusters = append(w.policy.Status.Clusters, dr.PolicyCluster{Name: name, S3ProfileName: name})
	}
	w.edit(func(spec *dr.DRPlacementControlSpec) { spec.DRPolicyRef.Name = "new" })
}

func (w *world) policyWait() conditions.Condition {
	return conditions.Of(w.drpc.Status.Conditions, dr.ConditionPolicyInForce)
}

func TestAPolicyThatWouldLeaveAGapIsRefused(t *testing.T) {
	for cause, prepare := range map[string]func(*world){
		"lacks east":     func(w *world) { w.changePolicy("5m", "west", "north") },
		"shared storage": func(w *world) { w.changePolicy("", "east", "west") },
		"has a PVC":      func(w *world) { w.sites["north"].hasPVC = true; w.changePolicy("5m", "east", "north") },
		"too old": func(w *world) {
			w.sites["east"].conditions, w.sites["east"].group.Status.Conditions = nil, nil
			w.changePolicy("1m", "east", "west")
		},
		"declared lost":            func(w *world) { w.sites["north"].lost = true; w.changePolicy("5m", "east", "north") },
		"can't point a mirror":     func(w *world) { w.mirror(); w.changePolicy("5m", "east", "north") },
		"no replication class for": func(w *world) { w.mirror(); w.changePolicy("1m", "east", "west") },
	} {
		t.Run(cause, func(t *testing.T) {
			g, w := NewWithT(t), underOldPolicy()
			prepare(w)
			w.settle(threeSites...)
			g.Expect(w.policyWait()).To(And(HaveField("Reason", string(dr.ReasonPolicyRefused)), HaveField("Message", ContainSubstring(cause))))
			g.Expect(w.ledger().Policy).To(Equal("old"))
			g.Expect(w.summary()).To(Equal(onEast))
		})
	}
}

func (w *world) mirror() {
	w.sites["east"].group.Status.ProtectedPVCs = []dr.ProtectedPVC{{Name: "data", Method: dr.MethodStorage}}
	w.tick("east")
}

func TestAStandbyLeavesOnlyOnceTheNewOneIsReady(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	north := w.sites["north"]
	north.conditions[1].Status = metav1.ConditionFalse
	w.changePolicy("1m", "east", "north")
	w.settle(threeSites...)
	g.Expect(w.ledger().Policy).To(Equal("old"))
	g.Expect(w.summary()).To(Equal(onEast))
	for name, stores := range map[string][]string{"east": threeSites, "west": {"east", "west"}, "north": {"east", "north"}} {
		g.Expect(w.sites[name].work.S3Profiles).To(Equal(stores), "the stores of %s", name)
	}

	north.group.Status.Conditions[1].Status = metav1.ConditionTrue
	north.publish()
	w.settle(threeSites...)
	g.Expect(w.policyWait()).To(BeZero())
	g.Expect(w.sites["east"].work).To(And(HaveField("S3Profiles", []string{"east", "north"}), HaveField("Async.SchedulingInterval", dr.Interval("1m"))))
	g.Expect(w.sites["west"].group.Spec.Order.Step).To(Equal(dr.StepRelease))
	g.Expect(w.sites["west"].work).To(BeNil())
}

func TestAFailoverDuringAChangeGoesByThePolicyInForce(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	w.sites["north"].conditions[1].Status = metav1.ConditionFalse
	w.changePolicy("5m", "east", "north")
	w.settle(threeSites...)
	w.sites["east"].dead = true
	w.failOver("west")
	w.settle(threeSites...)
	g.Expect(w.drpc.Status.Phase).To(Equal(dr.PhaseFailedOver))
	g.Expect(w.policyWait().Message).To(ContainSubstring("lacks west"))
	g.Expect(w.sites["north"].group.Spec.Order.Step).To(Equal(dr.StepRelease))
}

func TestAFormerPrimaryIsNotReleasedWithItsOldCopy(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	east := w.sites["east"]
	east.dead = true
	w.failOver("west")
	w.settle()
	w.changePolicy("5m", "west", "north")
	w.settle(threeSites...)
	g.Expect(w.ledger().Policy).To(Equal("new"))
	g.Expect(east.work.Order.Step).To(Equal(dr.StepStandby))
	g.Expect(w.policyWait().Message).To(ContainSubstring("east has yet to leave"))

	// The spec still prefers east, which must not hold up the next action.
	w.failOver("north")
	w.settle(threeSites...)
	g.Expect(w.ledger().Live.Cluster).To(Equal("north"))

	east.dead = false
	w.settle(threeSites...)
	g.Expect(w.policyWait()).To(BeZero())
	g.Expect(east.running).To(BeFalse())
	g.Expect(east.work).To(BeNil())
}

func TestALostPrimaryThatReturnsIsStillStopped(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	east := w.sites["east"]
	east.dead, east.lost = true, true
	w.failOver("west")
	w.settle()
	w.changePolicy("5m", "west", "north")
	w.settle(threeSites...)
	g.Expect(w.policyWait()).To(BeZero())
	g.Expect(east.work.Order.Step).To(Equal(dr.StepStandby))

	east.dead = false
	w.settle(threeSites...)
	g.Expect(east.usable).To(BeFalse())
	g.Expect(w.ledger().Leaving).To(BeEmpty())
}

func TestAPolicyThatWasChangedBeforeAnUpgradeComesIntoForce(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	w.ledger().Policy = ""
	w.changePolicy("5m", "east", "north")
	w.settle(threeSites...)
	g.Expect(w.ledger()).To(And(HaveField("Policy", "new"), HaveField("Clusters", w.policy.Status.Clusters)))
}

func TestANewHubTakesThePolicyOfWhereTheApplicationRuns(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	w.failOver("west")
	w.settle()
	w.changePolicy("5m", "east", "north")
	w.drpc.Status, w.sites["east"].work, w.sites["west"].work = dr.DRPlacementControlStatus{}, nil, nil
	w.drpc.Spec.Action, w.drpc.Spec.FailoverCluster, w.drpc.Spec.PreferredCluster = "", "", ""
	w.settle(threeSites...)
	g.Expect(conditions.Of(w.drpc.Status.Conditions, dr.ConditionAvailable).Message).To(ContainSubstring("runs on west, which is not in"))

	w.changePolicy("5m", "east", "west")
	w.drpc.Spec.DRPolicyRef.Name = "old"
	w.settle(threeSites...)
	g.Expect(w.summary()).To(Equal(onWest))
}

func TestARelocationWaitsForItsTargetToJoin(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	w.changePolicy("5m", "east", "north")
	w.relocate("north")
	w.settle(threeSites...)
	w.settle(threeSites...)
	g.Expect(w.drpc.Status.Phase).To(Equal(dr.PhaseRelocated))
	g.Expect(w.decided).To(Equal([]string{"north"}))
}

func TestUnprotectingReleasesAJoiningCluster(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	w.sites["north"].conditions[1].Status = metav1.ConditionFalse
	w.changePolicy("5m", "east", "north")
	w.settle(threeSites...)
	w.delete()
	g.Expect(w.settle(threeSites...).Remove).To(BeTrue())
	g.Expect(w.sites["north"].group.Spec.Order.Step).To(Equal(dr.StepRelease))
}
