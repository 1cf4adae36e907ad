package decide_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
)

// failedOverIn returns a discovered application whose target has yet to start it, and whose old copy waits for the user.
func failedOverIn(namespace string, annotations map[string]string) *world {
	w := newWorld("east", "west")
	w.drpc.Namespace, w.drpc.Annotations, w.drpc.Spec.ProtectedNamespaces = namespace, annotations, []string{"shop"}
	w.settle()
	w.failOver("west")
	w.settle()
	outcome := &w.sites["east"].view.Status.Outcome
	outcome.Result, outcome.Reason = dr.Working, dr.ReasonWaitingForCleanUp
	w.reconcile()
	return w
}

func (w *world) startOnWest() {
	meta.SetStatusCondition(&w.sites["west"].view.Status.Conditions, metav1.Condition{Type: dr.ConditionClusterDataReady, Status: metav1.ConditionTrue})
	w.reconcile()
}

func (w *world) eastKeeps() bool { return w.sites["east"].work.Order.KeepOldCopy }

func TestWhoseTurnItIsToCleanUp(t *testing.T) {
	after := func(text string) map[string]string { return map[string]string{dr.CleanUpAfterAnnotation: text} }
	for name, test := range map[string]struct {
		w    *world
		want time.Duration
	}{
		"Ramen's namespace":        {failedOverIn("ramen-ops", nil), 2 * time.Minute},
		"that of OpenShift":        {failedOverIn("openshift-dr-ops", nil), 2 * time.Minute},
		"any other":                {failedOverIn("lifeboat-system", nil), 0},
		"the annotation asks":      {failedOverIn("lifeboat-system", after(" 10M\n")), 10 * time.Minute},
		"it takes days":            {failedOverIn("lifeboat-system", after("1d")), 24 * time.Hour},
		"the annotation turns off": {failedOverIn("ramen-ops", after("0s")), 0},
	} {
		g := NewWithT(t)
		test.w.startOnWest()
		g.Expect(decide.UntilCleanUp(&test.w.drpc.Status, test.w.now)).To(Equal(test.want), name)
		g.Expect(test.w.eastKeeps()).To(Equal(test.want > 0), name)
	}
	run(t, func(w *world) { w.drpc.Spec.ProtectedNamespaces = []string{"shop"} }, []scenario{
		{"a word is refused", func(w *world) { w.drpc.Annotations = after("never"); w.settle() }, refused(dr.ReasonInvalidSpec, "", "", "")},
	})
}

func TestTheUsersTurnToCleanUp(t *testing.T) {
	g := NewWithT(t)
	w := failedOverIn("ramen-ops", nil)
	w.now = w.now.Add(time.Hour)
	g.Expect(w.reconcile().Status.Progression).To(Equal(dr.ProgressionWaitingForRestore))
	w.startOnWest()
	g.Expect(w.drpc.Status.Progression).To(Equal(dr.ProgressionWaitOnUserToCleanUp), "a slow start does not use the window up")
	g.Expect(w.drpc.Status.CleanUpBlocked()).To(BeFalse())
	w.now = w.now.Add(2 * time.Minute)
	for range 2 {
		g.Expect(w.reconcile().Status.Progression).To(Equal(dr.ProgressionCleaningUp))
		g.Expect(w.eastKeeps()).To(BeFalse())
	}

	for name, end := range map[string]func(*world){
		"a relocation": func(w *world) { w.relocate("east") }, "a failover": func(w *world) { w.failOver("east") }, "a deletion": (*world).delete,
	} {
		w := failedOverIn("ramen-ops", nil)
		w.startOnWest()
		end(w)
		w.reconcile()
		g.Expect(w.eastKeeps()).To(BeFalse(), name)
		g.Expect(w.ledger().Teardown).To(BeEmpty(), name)
	}

	w = failedOverIn("ramen-ops", nil)
	w.sites["east"].view.Status.Outcome.Result, w.sites["east"].view.Status.Outcome.Reason = dr.Blocked, dr.ReasonStoreFailed
	w.startOnWest()
	g.Expect(w.drpc.Status.Progression).To(Equal(dr.ProgressionPaused), "a script must not delete what could not be salvaged")
}
