package decide_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func (w *world) as(user string) *world {
	w.requesters.Action.User = user
	return w
}

// history has the actions after the protection, oldest first.
func (w *world) history() (lines []string) {
	for _, r := range w.drpc.Status.History {
		if r.Action != dr.RecordedProtect {
			lost, _, _ := strings.Cut(r.Loss.String(), " ")
			lines = append([]string{fmt.Sprintf("%s %s>%s %s %s %s", r.Action, r.From, r.To, r.RequestedBy, r.Outcome, lost)}, lines...)
		}
	}
	return lines
}

func TestHistory(t *testing.T) {
	rollBack := func(w *world) {
		point := w.ledger().LastSync
		w.sites["west"].view.Status.RecoveryPoints = []dr.Point{{ID: point, CaptureTime: *w.drpc.Status.LastGroupSyncTime}}
		w.requesters.Rollback.User = "erin"
		w.as("bob").rollBack(point)
	}
	for name, test := range map[string]struct {
		do   func(*world)
		want []string
	}{
		"a relocation loses nothing":  {func(w *world) { w.as("bob").relocate("west") }, []string{"Relocate east>west bob Completed nothing"}},
		"a failover loses writes":     {func(w *world) { w.as("bob").failOver("west") }, []string{"Failover east>west bob Completed writes"}},
		"nobody is known":             {func(w *world) { w.failOver("west") }, []string{"Failover east>west unknown Completed writes"}},
		"a later edit takes nothing":  {func(w *world) { w.as("bob").failOver("west"); w.reconcile(); w.as("carol") }, []string{"Failover east>west bob Completed writes"}},
		"a placement is only mended":  {func(w *world) { w.decided = nil }, nil},
		"a request that is refused":   {func(w *world) { w.failOver("nowhere") }, nil},
		"its target does not answer":  {func(w *world) { w.sites["west"].dead = true; w.as("bob").failOver("west") }, []string{"Failover east>west bob InProgress writes"}},
		"protection ends in the move": {func(w *world) { w.as("bob").relocate("west"); w.reconcile(); w.delete() }, []string{"Relocate east>west bob Aborted nothing"}},
		"a change of policy": {func(w *world) {
			w.requesters.Policy.User = "dora"
			w.sites["east"].conditions = []metav1.Condition{{Type: dr.ConditionNextPolicyReady, Status: metav1.ConditionTrue}}
			w.changePolicy("1m", "east", "west")
		}, []string{"ChangePolicy > dora Completed nothing"}},
		"a rollback loses writes":    {rollBack, []string{"Rollback east>east erin Completed writes"}},
		"a refused one is no action": {func(w *world) { w.rollBack("1-ff-99") }, nil},
		"a failed rollback": {func(w *world) {
			w.sites["east"].faults = map[dr.Step]dr.Reason{dr.StepPromote: dr.ReasonDataDamaged}
			rollBack(w)
		}, []string{"Rollback east>east erin Failed nothing"}},
		"an aborted rollback": {func(w *world) {
			rollBack(w)
			w.untilHalfRestored()
			w.requesters.Rollback.User = "carol"
			w.abortRollback()
		}, []string{"Rollback east>east erin Aborted nothing", "Abort >east carol Completed nothing"}},
		"an abort": {func(w *world) {
			w.as("bob").failOver("west")
			w.reconcile()
			w.as("carol").withdraw()
		}, []string{"Failover east>west bob Aborted nothing", "Abort >east carol Completed nothing"}},
		"a failover replaces a relocation": {func(w *world) {
			w.as("bob").relocate("west")
			w.reconcile()
			w.as("carol").failOver("west")
		}, []string{"Relocate east>west bob Replaced nothing", "Failover east>west carol Completed writes"}},
		"a relocation replaces a failover": {func(w *world) {
			w.as("bob").failOver("west")
			w.reconcile()
			w.as("carol").relocate("west")
		}, []string{"Failover east>west bob Replaced nothing", "Relocate east>west carol Completed nothing"}},
		"an action from before the upgrade": {func(w *world) {
			w.failOver("west")
			w.reconcile()
			w.drpc.Status.History = nil
		}, []string{"Failover east>west unknown Completed writes"}},
	} {
		w := newWorld("east", "west")
		w.settle()
		test.do(w)
		w.settle()
		NewWithT(t).Expect(w.history()).To(Equal(test.want), name)
	}
}

func TestAFailoverIsRecordedWithItsPointAndWhatWasSalvaged(t *testing.T) {
	g, w := NewWithT(t), newWorld("east", "west")
	w.settle()
	w.sites["east"].dead = true
	promised := w.drpc.Status.LastGroupSyncTime
	w.failOver("west")
	w.settle()
	live := w.ledger().Live
	g.Expect(w.drpc.Status.History[0]).To(And(HaveField("Point", string(live.BasePoint)), HaveField("Loss", lifeboatv1.DataLoss{After: promised})))

	exact := metav1.NewTime(promised.Add(time.Second))
	w.drpc.Status.RecoveryPoints = []dr.Point{{ID: "7-0-1", Salvaged: true}, {ID: "1-0-9", Salvaged: true}, {ID: live.BasePoint, CaptureTime: exact}}
	w.reconcile()
	g.Expect(w.drpc.Status.History[0]).To(And(HaveField("SalvagedPoint", "1-0-9"), HaveField("Loss.After", &exact)))
}

func TestAPointOfAnEarlierPrimaryLosesAllOfTheLaterOnes(t *testing.T) {
	w := newWorld("east", "west")
	w.settle()
	early := w.ledger().LastSync
	w.relocate("west")
	w.settle()
	w.failOver("east")
	w.drpc.Spec.RecoveryPoint = early
	w.settle()
	NewWithT(t).Expect(w.drpc.Status.History[0]).To(And(HaveField("Point", string(early)), HaveField("Loss", lifeboatv1.DataLoss{Successors: true})))
}

func TestANewHubRecordsThatItHasAdopted(t *testing.T) {
	g, w := NewWithT(t), newWorld("east", "west")
	w.requesters.Protection.User = "alice"
	w.settle()
	g.Expect(w.drpc.Status.History).To(ConsistOf(And(HaveField("Action", dr.RecordedProtect), HaveField("To", "east"), HaveField("RequestedBy.User", "alice"))))
	w.drpc.Status = dr.DRPlacementControlStatus{}
	w.settle()
	g.Expect(w.drpc.Status.History).To(ConsistOf(HaveField("Outcome", dr.ActionAdopted)))
}

func TestTheHistoryIsBounded(t *testing.T) {
	w := newWorld("east", "west")
	w.settle()
	for i := range dr.MaxActionRecords {
		w.as(fmt.Sprint("user-", i)).relocate([]string{"west", "east"}[i%2])
		w.settle()
	}
	NewWithT(t).Expect(w.history()).To(And(HaveLen(dr.MaxActionRecords), HaveEach(HaveSuffix("Completed nothing"))))
}

// checkHistory expects that every move that went live is recorded as such, and no other.
func (c *checker) checkHistory() {
	for i, record := range c.drpc.Status.History {
		lost := c.everLive[record.Epoch] && (record.Action == dr.RecordedFailover || record.Action == dr.RecordedRollback)
		moved := lost || c.everLive[record.Epoch] && record.Action == dr.RecordedRelocate
		if record.WentLive() != moved || record.Loss.Nothing == lost || record.Outcome == dr.ActionInProgress && (i > 0 || record.Action != dr.RecordedProtect) {
			c.t.Fatalf("the history has %+v, and that it went live is %v", record, moved)
		}
	}
}
