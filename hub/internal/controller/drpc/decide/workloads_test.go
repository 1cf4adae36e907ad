package decide_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// runs has the live primary report its workloads.
func (w *world) runs(seen dr.Workloads) {
	live := w.ledger().Live
	status := &w.sites[live.Cluster].group.Status
	seen.Epoch = live.Epoch
	status.Workloads, status.ProtectedPVCs = &seen, []dr.ProtectedPVC{{Name: "data"}}
	w.settle()
}

func TestWhetherAnApplicationRuns(t *testing.T) {
	var (
		running  = dr.Workloads{Ready: true, Presence: dr.PresenceMounted, Reason: dr.ReasonReady}
		bare     = dr.Workloads{Ready: true, Presence: dr.PresenceMounted, Reason: dr.ReasonReady, BarePods: true}
		partly   = dr.Workloads{Ready: true, Presence: dr.PresenceUnmounted, Reason: dr.ReasonReady}
		zero     = dr.Workloads{Ready: true, Presence: dr.PresenceMounted, Reason: dr.ReasonScaledToZero}
		none     = dr.Workloads{Ready: true, Presence: dr.PresenceNone, Reason: dr.ReasonNoWorkloads}
		crashing = dr.Workloads{Presence: dr.PresenceMounted, Reason: dr.ReasonCrashLoopBackOff}
	)
	type reports = []dr.Workloads
	for name, test := range map[string]struct {
		// With onWest, the application fails over after the reports of east.
		onEast, onWest reports
		waived         bool
		want           dr.Reason
		ready          bool
	}{
		"it breaks at rest":            {onEast: reports{running, crashing}, want: dr.ReasonCrashLoopBackOff},
		"it is deleted":                {onEast: reports{running, none}, want: dr.ReasonWorkloadsGone},
		"it is deleted for good":       {onEast: reports{running, none}, waived: true, want: dr.ReasonNoWorkloads, ready: true},
		"it arrives":                   {onEast: reports{running}, onWest: reports{none, running}, want: dr.ReasonReady, ready: true},
		"west has not reported":        {onEast: reports{running}, onWest: reports{}, want: dr.ReasonStarting},
		"it is not deployed yet":       {onEast: reports{running}, onWest: reports{none}, want: dr.ReasonNotDeployed},
		"it is deployed in part":       {onEast: reports{running}, onWest: reports{partly}, want: dr.ReasonNotDeployed},
		"it was deleted on east":       {onEast: reports{running, none}, onWest: reports{none}, want: dr.ReasonNotDeployed},
		"east never reported":          {onWest: reports{none}, want: dr.ReasonNotDeployed},
		"it crashes on west":           {onEast: reports{running}, onWest: reports{crashing}, want: dr.ReasonCrashLoopBackOff},
		"it has only volumes":          {onEast: reports{none}, onWest: reports{none}, want: dr.ReasonNoWorkloads, ready: true},
		"its bare pod had ended":       {onEast: reports{bare, none}, onWest: reports{none}, want: dr.ReasonNoWorkloads, ready: true},
		"its bare pod is to come":      {onEast: reports{bare}, onWest: reports{none}, want: dr.ReasonNotDeployed},
		"it is scaled to zero":         {onEast: reports{zero}, onWest: reports{zero}, want: dr.ReasonScaledToZero, ready: true},
		"no workload mounts its PVCs":  {onEast: reports{partly}, onWest: reports{partly}, want: dr.ReasonReady, ready: true},
		"an earlier release's agent's": {onEast: reports{{Ready: true}}, want: dr.ReasonReady, ready: true},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), newWorld("east", "west")
			if w.settle(); test.waived {
				metav1.SetMetaDataAnnotation(&w.drpc.ObjectMeta, dr.NoWorkloadsAnnotation, "True")
			}
			for _, seen := range test.onEast {
				w.runs(seen)
			}
			if test.onWest != nil {
				w.sites["east"].dead = true
				w.failOver("west")
				w.settle()
			}
			for _, seen := range test.onWest {
				w.runs(seen)
			}
			g.Expect(w.drpc.Status.Conditions[3]).To(And(HaveField("Type", dr.ConditionWorkloadsReady), HaveField("Reason", string(test.want))))
			g.Expect(w.drpc.Status.Conditions[3].Status == metav1.ConditionTrue).To(Equal(test.ready))
			g.Expect(w.decide().Status).To(Equal(w.drpc.Status), "nothing is written at rest")
		})
	}
}

func TestWorkloadsAreNotReadyOnAnOldReport(t *testing.T) {
	for cause, want := range map[dr.Reason]dr.Reason{
		dr.ReasonNamespaceNotFound: dr.ReasonWorkloadsGone, dr.ReasonPointsExist: dr.ReasonWorkloadsGone, dr.ReasonRestoring: dr.ReasonStarting,
	} {
		w := newWorld("east", "west")
		w.settle()
		w.runs(dr.Workloads{Ready: true, Presence: dr.PresenceMounted, Reason: dr.ReasonReady})
		conditions.False(cause, "the cause").Set(&w.sites["east"].group.Status.Conditions, dr.ConditionClusterDataReady, 1)
		NewWithT(t).Expect(conditions.Of(w.settle().Status.Conditions, dr.ConditionWorkloadsReady)).To(Equal(conditions.False(want, "on east: the cause")))
	}
}

func TestWorkloadsNeedNotMountAPVCThatIsGone(t *testing.T) {
	w := newWorld("east", "west")
	w.settle()
	w.runs(dr.Workloads{Ready: true, Presence: dr.PresenceMounted, Reason: dr.ReasonReady})
	status := &w.sites["east"].group.Status
	status.Workloads.Presence, status.ProtectedPVCs = dr.PresenceUnmounted, nil
	NewWithT(t).Expect(conditions.Of(w.settle().Status.Conditions, dr.ConditionWorkloadsReady).IsTrue()).To(BeTrue())
}

func TestARelocationDoesNotWaitForWorkloadsThatWereDeletedBeforeIt(t *testing.T) {
	none, w := dr.Workloads{Ready: true, Presence: dr.PresenceNone, Reason: dr.ReasonNoWorkloads}, newWorld("east", "west")
	w.settle()
	w.runs(dr.Workloads{Ready: true, Presence: dr.PresenceMounted, Reason: dr.ReasonReady})
	w.runs(none)
	w.relocate("west")
	w.settle()
	w.runs(none)
	NewWithT(t).Expect(conditions.Of(w.drpc.Status.Conditions, dr.ConditionWorkloadsReady)).To(
		Equal(conditions.True(dr.ReasonNoWorkloads, "the application has no workloads to run on west")))
}

func TestAPVCThatNoPodUsesCountsAsDeployed(t *testing.T) {
	for cause, want := range map[dr.Reason]dr.Reason{dr.ReasonNoPVCs: dr.ReasonNotDeployed, dr.ReasonPVCsUnused: dr.ReasonNoWorkloads} {
		w := newWorld("east", "west")
		w.settle()
		w.runs(dr.Workloads{Ready: true, Presence: dr.PresenceNone, Reason: dr.ReasonNoWorkloads})
		status := &w.sites["east"].group.Status
		status.ProtectedPVCs = nil
		conditions.False(cause, "the cause").Set(&status.Conditions, dr.ConditionDataProtected, 1)
		NewWithT(t).Expect(conditions.Of(w.settle().Status.Conditions, dr.ConditionWorkloadsReady).Reason).To(BeEquivalentTo(want))
	}
}
