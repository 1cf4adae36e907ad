package decide_test

import (
	"cmp"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// rollbackModel is what a site has for rollbacks.
type rollbackModel struct {
	// tooOld means that its agent knows no rollback. faults block a step for the rollback's own point.
	tooOld bool
	faults map[dr.Step]dr.Reason
	// stopped means that the agent keeps the GitOps tool's pods away.
	stopped bool
	// overwritten is what the volume held when a promotion in place began, under the live epoch overwrittenIn.
	overwritten   []write
	overwrittenIn dr.Epoch
	// restoringIn is the epoch of the last such promotion.
	restoringIn dr.Epoch
	// saved is the point that this promotion was told of.
	saved dr.PointID
	// stuckOn is a point whose objects can't be restored.
	stuckOn dr.PointID
	// blocked keeps it from serving, and so from any check.
	blocked dr.Reason
	// cutOff means that no other site gets its points.
	cutOff bool
}

// present is the data of the live primary, whatever a rollback has done to its volume since.
func (s *site) present(live dr.Epoch) []write {
	if s.overwrittenIn == live {
		return s.overwritten
	}
	return s.data
}

// obeyRollback does the agent's part in a rollback, and reports whether the order gets no further for now.
func (w *world) obeyRollback(s *site, order dr.Order, status *dr.VolumeReplicationGroupStatus) bool {
	status.KnowsRollback, status.RollbackCheck = !s.tooOld, nil
	s.stopped = s.stopped && order.Step != dr.StepServe && order.Step != dr.StepHold
	fault := s.faults[order.Step]
	stuck := s.stuckOn != "" && order.Step == dr.StepServe && order.Live.BasePoint == s.stuckOn
	if s.stuckOn != "" {
		started := conditions.True(dr.ReasonReady, "")
		if stuck || order.Step == dr.StepPromote {
			started = conditions.False(dr.ReasonObjectsFailed, "denied")
		}
		started.Set(&status.Conditions, dr.ConditionClusterDataReady, s.group.Generation)
	}
	if stuck {
		status.Outcome.Result, status.Outcome.Reason = dr.Blocked, dr.ReasonObjectsFailed
	}
	switch {
	case s.tooOld:
	case order.Step == dr.StepKeep && s.saved.Epoch() == order.Live.Epoch:
		status.Outcome.Result, status.Outcome.Reason, status.Outcome.Point = dr.Blocked, dr.ReasonOlderPoint, s.saved
		return true
	case order.Step == dr.StepServe && s.blocked != "":
		status.Outcome.Result, status.Outcome.Reason = dr.Blocked, s.blocked
		return true
	case order.Rollback != nil && order.Step == dr.StepServe:
		status.RollbackCheck = &dr.RollbackCheck{ID: order.Rollback.ID, Result: dr.Done}
		if _, exists := w.points[order.Rollback.Point]; !exists || fault != "" {
			status.RollbackCheck.Result, status.RollbackCheck.Reason = dr.Blocked, cmp.Or(fault, dr.ReasonNoRecoveryPoint)
		}
	case order.Saved != nil && s.restoringIn != order.Epoch:
		s.overwritten, s.overwrittenIn, s.restoringIn = s.present(order.Live.Epoch), order.Live.Epoch, order.Epoch
		s.saved, status.LastGroupSync = order.Saved.ID, nil
		s.data, status.Outcome.Result, status.Outcome.Reason = []write{{number: -1}}, dr.Working, dr.ReasonRestoring
		return true
	case order.Rollback != nil:
		if s.stopped, s.running = true, false; fault != "" {
			status.Outcome.Result, status.Outcome.Reason = dr.Blocked, fault
			return true
		}
		if order.Step == dr.StepDrain {
			synced := status.LastGroupSync
			if status.Outcome.Point = w.commit(s); s.cutOff {
				status.LastGroupSync = synced
			}
			status.RecoveryPoints = []dr.Point{{ID: status.Outcome.Point, KeepUntil: new(metav1.NewTime(w.now.Add(dr.UndoWindow)))}}
			return true
		}
	}
	return stuck || s.cutOff && order.Step == dr.StepServe
}

func (w *world) rollBack(to dr.PointID) {
	w.edit(func(spec *dr.DRPlacementControlSpec) {
		spec.Rollback = &dr.Rollback{Point: to, FromEpoch: w.ledger().Live.Epoch.String()}
	})
}

func (w *world) abortRollback() {
	w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Rollback = nil })
}

// editRollback asks for a rollback, takes the request away, or applies one again that was carried out.
func (c *checker) editRollback() {
	switch rapid.IntRange(0, 3).Draw(c.t, "rollback edit") {
	case 0:
		c.abortRollback()
	case 1:
		if last := c.drpc.Status.Rollback; last != nil {
			c.edit(func(spec *dr.DRPlacementControlSpec) { spec.Rollback = new(last.Request) })
		}
	default:
		c.rollBack(dr.NewPointID(c.firstEpoch(), 1))
	}
}

func (c *checker) firstEpoch() dr.Epoch {
	for epoch := range c.everLive {
		if epoch.Number == 1 {
			return epoch
		}
	}
	return dr.Epoch{}
}

func (c *checker) countRollback(live *dr.Promotion) {
	if live.Cause != dr.CauseRollback {
		return
	}
	request := c.drpc.Spec.Rollback
	if request == nil || request.Point != live.BasePoint || c.rolledBack[*request] {
		c.t.Fatalf("promise 6: it went back to %s, and the spec has %+v, which is not asked for or was carried out before", live.BasePoint, request)
	}
	c.rolledBack[*request] = true
}

// untilHalfRestored stops as soon as east's volume is of no point.
func (w *world) untilHalfRestored() {
	for range 16 {
		w.reconcile()
		if w.tick("east"); w.sites["east"].restoringIn != (dr.Epoch{}) {
			return
		}
	}
}

func TestRollback(t *testing.T) {
	const good, bad = 1, 2 // How many writes the application has before and after the bad one.
	fails := func(step dr.Step, reason dr.Reason) func(*world) {
		return func(w *world) { w.sites["east"].faults = map[dr.Step]dr.Reason{step: reason} }
	}
	midway := func(then func(*world)) func(*world) {
		return func(w *world) { w.untilHalfRestored(); then(w) }
	}
	afterwards := func(then func(*world)) func(*world) {
		return func(w *world) { w.settle(); w.write("east"); w.write("east"); w.settle(); then(w) }
	}
	newHub := func(w *world) {
		w.drpc.Status, w.decided = dr.DRPlacementControlStatus{}, nil
		for _, s := range w.sites {
			s.work = nil
		}
	}
	loseEast := func(w *world) { w.sites["east"].dead = true; w.failOver("west") }
	for name, test := range map[string]struct {
		do     func(*world)
		phase  dr.RollbackPhase
		runsOn string
		writes int
		// epochs is how many were issued since the request.
		epochs int64
	}{
		"goes back":                {func(*world) {}, dr.RollbackCompleted, "east", good, 1},
		"needs no standby":         {func(w *world) { w.sites["west"].dead = true }, dr.RollbackCompleted, "east", good, 1},
		"is undone by another":     {func(w *world) { w.settle(); w.rollBack(w.drpc.Status.Rollback.UndoPoint.ID) }, dr.RollbackCompleted, "east", bad, 2},
		"holds through a failover": {func(w *world) { w.settle(); loseEast(w) }, dr.RollbackCompleted, "west", good, 2},
		"comes before a relocation": {
			midway(func(w *world) { w.relocate("west") }), dr.RollbackCompleted, "west", good, 2,
		},

		"is not repeated by the same spec": {afterwards(func(w *world) {
			request := w.drpc.Spec.Rollback
			w.abortRollback()
			w.settle()
			w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Rollback = request })
		}), dr.RollbackCompleted, "east", good + 2, 1},
		"nor by a new hub": {afterwards(newHub), dr.RollbackIgnored, "east", good + 2, 2},

		"refuses a missing point":         {func(w *world) { w.rollBack("1-ff-99") }, dr.RollbackRefused, "east", bad, 0},
		"refuses what the site does":      {fails(dr.StepServe, dr.ReasonNoHistory), dr.RollbackRefused, "east", bad, 0},
		"refuses an older agent":          {func(w *world) { w.sites["east"].tooOld = true; w.tick("east") }, dr.RollbackRefused, "east", bad, 0},
		"refuses a site that can't check": {func(w *world) { w.sites["east"].blocked = dr.ReasonAgentError }, dr.RollbackRefused, "east", bad, 0},
		"refuses a dry run":               {func(w *world) { w.drpc.Spec.DryRun = true }, dr.RollbackRefused, "east", bad, 0},
		"does not begin once the cause has gone": {func(w *world) {
			fails(dr.StepServe, dr.ReasonStoreFailed)(w)
			w.settle()
			w.sites["east"].faults = nil
		}, dr.RollbackRefused, "east", bad, 0},
		"unless it is asked for anew": {func(w *world) {
			fails(dr.StepServe, dr.ReasonStoreFailed)(w)
			w.settle()
			point := w.drpc.Spec.Rollback.Point
			w.sites["east"].faults = nil
			w.abortRollback()
			w.reconcile()
			w.rollBack(point)
		}, dr.RollbackCompleted, "east", good, 1},

		"fails if the present can't be saved": {fails(dr.StepDrain, dr.ReasonStoreFailed), dr.RollbackFailed, "east", bad, 2},
		"puts the present back after damage":  {fails(dr.StepPromote, dr.ReasonDataDamaged), dr.RollbackFailed, "east", bad, 2},
		"and after an abort":                  {midway((*world).abortRollback), dr.RollbackWithdrawn, "east", bad, 2},
		"and under a new hub":                 {midway(newHub), dr.RollbackIgnored, "east", bad, 2},
		"and under one that never saw its order": {midway(func(w *world) {
			newHub(w)
			east := w.sites["east"]
			east.group.Spec.Order.Saved, east.group.Spec.Order.Step = nil, dr.StepDrain
			east.publish()
			east.view = east.group.DeepCopy()
			w.reconcile()
			w.reconcile()
			w.reconcile()
		}), dr.RollbackIgnored, "east", bad, 3},
		"and after a failover that was withdrawn": {midway(func(w *world) {
			w.failOver("west")
			w.reconcile()
			w.withdraw()
		}), dr.RollbackWithdrawn, "east", bad, 3},
		"outlasts a store's outage": {func(w *world) {
			fails(dr.StepPromote, dr.ReasonStoreFailed)(w)
			w.settle()
			w.sites["east"].faults = nil
		}, dr.RollbackCompleted, "east", good, 1},
		"loses nothing if its site dies": {midway(loseEast), dr.RollbackWithdrawn, "west", bad, 2},
	} {
		t.Run(name, func(t *testing.T) {
			g, w := NewWithT(t), newWorld("east", "west")
			w.settle()
			w.write("east")
			w.settle()
			point := w.newest[w.ledger().Live.Epoch]
			w.write("east")
			w.rollBack(point)
			test.do(w)
			w.settle()

			status, site := w.drpc.Status, w.sites[test.runsOn]
			g.Expect(status.Rollback).To(HaveField("Phase", test.phase))
			g.Expect(site.running).To(BeTrue(), "%+v", status.Conditions)
			g.Expect(site.data).To(And(HaveLen(test.writes), Not(ContainElement(write{number: -1}))))
			g.Expect(status.Protection.Live.Epoch.Number).To(Equal(1 + test.epochs))
			g.Expect(status.Protection).To(And(HaveField("Pending", BeNil()), HaveField("FormatVersion", BeZero())))
			g.Expect(status.Phase).To(BeElementOf(dr.PhaseDeployed, dr.PhaseFailedOver, dr.PhaseRelocated))
			if undo := status.Rollback.UndoPoint; undo != nil {
				g.Expect(status.RecoveryPoints).To(ContainElement(*undo))
			}
		})
	}
}

// withBadWrite returns a world in which the last of two writes is bad, and the point before that.
func withBadWrite() (*world, dr.PointID) {
	w := newWorld("east", "west")
	w.settle()
	w.write("east")
	w.settle()
	point := w.newest[w.ledger().Live.Epoch]
	w.write("east")
	return w, point
}

func TestARollbackThatDoesNotStartIsUndone(t *testing.T) {
	for name, test := range map[string]struct {
		do      func(w *world, undo dr.PointID)
		writes  int
		offered bool
	}{
		"by its undo":      {(*world).rollBack, 2, false},
		"by another point": {func(w *world, undo dr.PointID) { w.rollBack(dr.NewPointID(undo.Epoch(), 1)) }, 0, true},
		"whose abort keeps the undo point": {func(w *world, undo dr.PointID) {
			w.sites["east"].restoringIn = dr.Epoch{}
			w.rollBack(undo)
			w.untilHalfRestored()
			w.abortRollback()
		}, 1, true},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			w, point := withBadWrite()
			w.sites["east"].stuckOn = point
			w.rollBack(point)
			g.Expect(w.settle().Status).To(And(HaveField("Phase", dr.PhaseWaitForUser), HaveField("Rollback.Phase", dr.RollbackStarting)))
			undo := w.drpc.Status.Rollback.UndoPoint

			test.do(w, undo.ID)
			g.Expect(w.reconcile().Status.Phase).To(Equal(dr.PhaseRollingBack))
			g.Expect(w.settle().Status).To(And(HaveField("Phase", dr.PhaseDeployed), HaveField("Rollback.UndoPoint", undo)))
			g.Expect(w.sites["east"].data).To(HaveLen(test.writes))
			g.Expect(application.UndoCommand(w.drpc) != "").To(Equal(test.offered))
		})
	}
}

func TestTheUndoPointOutlastsRequestsThatSaveNothing(t *testing.T) {
	refused := func(w *world) { w.rollBack("1-ff-99"); w.settle() }
	for phase, do := range map[dr.RollbackPhase]func(*world){
		dr.RollbackRefused:   refused,
		dr.RollbackCompleted: func(w *world) { refused(w); w.abortRollback() },
		dr.RollbackIgnored:   func(w *world) { w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Rollback.Point = "1-ff-99" }) },
		dr.RollbackFailed: func(w *world) {
			w.sites["east"].faults = map[dr.Step]dr.Reason{dr.StepDrain: dr.ReasonStoreFailed}
			w.rollBack(w.drpc.Spec.Rollback.Point)
		},
	} {
		g := NewWithT(t)
		w, point := withBadWrite()
		w.rollBack(point)
		undo := w.settle().Status.Rollback.UndoPoint
		do(w)
		g.Expect(w.settle().Status.Rollback).To(And(HaveField("Phase", phase), HaveField("UndoPoint", undo)))
		g.Expect(application.UndoCommand(w.drpc)).To(HaveSuffix(string(undo.ID)), string(phase))
	}
}

func TestAWithdrawalKeepsTheFailoverThatThereWas(t *testing.T) {
	for name, rolledBackBefore := range map[string]bool{"from the last sync": false, "from the base point, if nothing has synced since": true} {
		g := NewWithT(t)
		w, point := withBadWrite()
		east := w.sites["east"]
		if east.cutOff = true; rolledBackBefore {
			w.rollBack(point)
			w.settle()
			east.restoringIn = dr.Epoch{}
			g.Expect(w.ledger().LastSync).To(BeEmpty())
		}
		w.rollBack(point)
		w.untilHalfRestored()
		w.abortRollback()
		w.settle()
		east.dead = true
		delete(w.points, w.ledger().Live.BasePoint)
		w.failOver("west")
		g.Expect(w.settle().Status.Protection.Live).To(And(HaveField("Cluster", "west"), HaveField("BasePoint", point)), name)
	}
}

func TestAChangeOfPolicyWaitsForARollback(t *testing.T) {
	g, w := NewWithT(t), underOldPolicy()
	w.rollBack(w.newest[w.ledger().Live.Epoch])
	w.changePolicy("1m", "east", "west")
	phases := map[dr.RollbackPhase]bool{}
	for range 16 {
		if last := w.reconcile().Status.Rollback; last.Withdrawable() {
			phases[last.Phase] = true
			g.Expect(w.ledger()).To(And(HaveField("Policy", "old"), HaveField("Next", BeNil())))
			g.Expect(w.policyWait().Message).To(ContainSubstring("at rest"))
		}
		w.tick("east")
	}
	g.Expect(phases).To(HaveLen(3))
	g.Expect(w.settle().Status).To(And(HaveField("Protection.Policy", "new"), HaveField("Rollback.Phase", dr.RollbackCompleted)))
}

func TestThePrimaryListsWhatTheStandbyCannot(t *testing.T) {
	g, w := NewWithT(t), newWorld("east", "west")
	w.settle()
	listed := func() (ids []dr.PointID) {
		for _, point := range w.reconcile().Status.RecoveryPoints {
			ids = append(ids, point.ID)
		}
		return ids
	}
	w.sites["west"].view.Status.RecoveryPoints = []dr.Point{{ID: "1-a-2"}, {ID: "1-0-1", Salvaged: true}}
	w.sites["east"].view.Status.RecoveryPoints = []dr.Point{{ID: "2-b-4"}, {ID: "1-a-3", KeepUntil: new(metav1.NewTime(w.now.Add(dr.UndoWindow)))}}
	g.Expect(listed()).To(Equal([]dr.PointID{"1-a-3", "1-a-2", "1-0-1"}))
	w.sites["west"].dead = true
	g.Expect(listed()).To(Equal([]dr.PointID{"2-b-4", "1-a-3", "1-0-1"}))
}

func TestAnOlderHubLeavesAHalfRestoredApplicationAlone(t *testing.T) {
	w := newWorld("east", "west")
	w.settle()
	w.rollBack(w.newest[w.ledger().Live.Epoch])
	w.untilHalfRestored()
	NewWithT(t).Expect(w.drpc.Status).To(And(HaveField("Phase", dr.PhaseRollingBack), HaveField("Protection.FormatVersion", BeNumerically(">", 1))))
}
