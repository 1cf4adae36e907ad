package decide_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"pgregory.net/rapid"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
)

// TestPromisesHoldUnderFaults drives Decide through random edits, hub crashes,
// dead clusters, and lost, late and repeated reports. A failure prints its seed.
func TestPromisesHoldUnderFaults(t *testing.T) {
	wentLive := map[dr.Cause]int{}
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld([]string{"east", "west", "north"}[:rapid.IntRange(2, 3).Draw(t, "clusters")]...)
		check := &checker{t: t, world: w, wentLive: wentLive, everLive: map[dr.Epoch]bool{}, rolledBack: map[dr.Rollback]bool{}}
		w.settle()
		check.everLive[w.ledger().Live.Epoch] = true
		for range 600 {
			check.disturb()
		}
		check.settles()
		check.checkHistory()
	})
	for _, cause := range []dr.Cause{dr.CauseFailover, dr.CauseRelocate, dr.CauseKeep, dr.CauseRollback} {
		if wentLive[cause] == 0 {
			t.Errorf("no epoch of cause %s ever went live, so its promises were not checked", cause)
		}
	}
}

type checker struct {
	*world
	t        *rapid.T
	wentLive map[dr.Cause]int
	everLive map[dr.Epoch]bool
	// rolledBack has the requests that were carried out.
	rolledBack map[dr.Rollback]bool
}

func (c *checker) disturb() {
	name := rapid.SampledFrom(c.names()).Draw(c.t, "cluster")
	s := c.sites[name]
	events := []struct {
		weight int
		happen func()
	}{
		{10, func() { c.step(99) }},
		{10, func() { c.tick(name) }},
		{4, func() { c.step(rapid.IntRange(0, 3).Draw(c.t, "writes before the crash")) }},
		{3, func() { c.deliver(name) }},
		{3, func() { c.agent(name) }},
		{3, func() { c.gitOps(name) }},
		{5, func() { c.write(name) }},
		{3, func() {
			if len(s.states) > 0 {
				s.view = s.states[len(s.states)-1-rapid.IntRange(0, len(s.states)-1).Draw(c.t, "lateness")]
			}
		}},
		{1, func() { s.viewError = "timeout" }},
		{1, func() { s.dead = true }},
		{1, func() {
			if c.ledger().Placed {
				c.decided = nil
			}
		}},
		{5, func() { s.dead, s.viewError = false, "" }},
		{1, func() {
			rapid.SampledFrom([]func(string){c.relocate, c.failOver, func(string) { c.withdraw() }}).Draw(c.t, "edit")(name)
		}},
		{1, c.editRollback},
	}
	var weighted []func()
	for _, event := range events {
		weighted = append(weighted, slices.Repeat([]func(){event.happen}, event.weight)...)
	}
	// Rapid favours small numbers, and the remainder spreads them.
	weighted[rapid.Uint64().Draw(c.t, "event")%uint64(len(weighted))]()
}

func (c *checker) step(writes int) {
	before, plan := c.ledger(), c.decide()
	after := plan.Status.Protection
	if after.Epoch().Number < before.Epoch().Number {
		c.t.Fatalf("the epoch went back from %s to %s", before.Epoch(), after.Epoch())
	}
	if after.Live.Epoch != before.Live.Epoch {
		c.checkGoingLive(before, after.Live)
	}
	for _, order := range plan.Orders {
		c.checkOrder(after, order)
	}
	c.checkDecision(plan, after.Live)
	if writes > 0 && after.Live.Epoch != before.Live.Epoch {
		c.everLive[after.Live.Epoch] = true
		c.wentLive[after.Live.Cause]++
		c.countRollback(after.Live)
	}
	c.carryOut(plan, writes)
}

// checkGoingLive looks at what the clusters really hold, whatever their views say.
func (c *checker) checkGoingLive(before *dr.Protection, live *dr.Promotion) {
	source, target := c.sites[before.Live.Cluster], c.sites[live.Cluster]
	if before.Pending == nil || before.Pending.Epoch != live.Epoch {
		c.t.Fatalf("promise 1: epoch %s went live without having been stored first", live.Epoch)
	}
	if outcome := target.group.Status.Outcome; outcome.Epoch != live.Epoch || outcome.Result != dr.Done || outcome.Point != live.BasePoint {
		c.t.Fatalf("promise 5: %+v went live, but its cluster's true report is %+v", live, outcome)
	}
	if live.Cause == dr.CauseKeep {
		if source != target {
			c.t.Fatalf("promise 1: a withdrawal moved the application to %s", live.Cluster)
		}
		if present := source.present(before.Live.Epoch); !slices.Equal(target.data, present) {
			c.t.Fatalf("promise 3: a withdrawal left %v of %v", target.data, present)
		}
		return
	}
	if point, exists := c.points[live.BasePoint]; !exists || !target.usable || !slices.Equal(target.data, point) {
		c.t.Fatalf("promise 3: %s went live without a whole, promoted point", live.Cluster)
	}
	present := source.present(before.Live.Epoch)
	if live.Cause == dr.CauseRollback {
		if saved := c.points[before.Pending.Saved.ID]; source != target || !slices.Equal(saved, present) {
			c.t.Fatalf("promise 6: a rollback on %s saved %v of %v", live.Cluster, saved, present)
		}
		return
	}
	if live.BasePoint != before.Live.BasePoint && live.BasePoint.Epoch() != before.Live.Epoch {
		c.t.Fatalf("promise 4: point %s was restored while %+v was live", live.BasePoint, before.Live)
	}
	if len(target.data) > len(present) || !slices.Equal(target.data, present[:len(target.data)]) {
		c.t.Fatalf("promise 4: %s has %v, which the live primary never had: %v", live.Cluster, target.data, present)
	}
	if live.Cause != dr.CauseRelocate {
		return
	}
	if !slices.Equal(target.data, source.data) {
		c.t.Fatalf("promise 2: the relocation brought %v of %v", target.data, source.data)
	}
	for name, s := range c.sites {
		if s.running {
			c.t.Fatalf("promise 2: the application still runs on %s", name)
		}
	}
}

func (c *checker) checkOrder(ledger *dr.Protection, order decide.Order) {
	sent, spec := c.sites[order.Cluster].work, order.Spec.Order
	if sent != nil && sent.Order.Epoch.Number > spec.Epoch.Number {
		c.t.Fatalf("promise 1: %s is ordered back from epoch %s to %s", order.Cluster, sent.Order.Epoch, spec.Epoch)
	}
	if spec.Epoch != ledger.Epoch() && spec.Epoch != ledger.Live.Epoch {
		c.t.Fatalf("promise 1: an order carries epoch %s, which is not stored", spec.Epoch)
	}
	if !equality.Semantic.DeepEqual(spec.Live, ledger.Live) {
		c.t.Fatalf("promise 4: an order names %+v as live, not %+v", spec.Live, ledger.Live)
	}
	isLive := order.Cluster == ledger.Live.Cluster
	serves := spec.Step == dr.StepServe || spec.Step == dr.StepHold || spec.Step == dr.StepKeep || spec.Step == dr.StepDrain || spec.Saved != nil
	if isLive != serves {
		c.t.Fatalf("promise 1: %s is ordered to %s while %s is live", order.Cluster, spec.Step, ledger.Live.Cluster)
	}
	if spec.Step == dr.StepDrain && ledger.Pending.Cause != dr.CauseRelocate && ledger.Pending.Cause != dr.CauseRollback {
		c.t.Fatalf("promise 1: a failover's source is demoted before the target is live")
	}
}

func (c *checker) checkDecision(plan decide.Plan, live *dr.Promotion) {
	if plan.DeployTo != "" && (plan.DeployTo != live.Cluster || !c.sites[plan.DeployTo].usable) {
		c.t.Fatalf("promises 1 and 3: the decision names %s while %s is live", plan.DeployTo, live.Cluster)
	}
	if meta.IsStatusConditionTrue(plan.Status.Conditions, dr.ConditionAvailable) && c.asked() != "" && c.asked() != live.Cluster {
		c.t.Fatalf("the status claims success on %s while %s is asked for", live.Cluster, c.asked())
	}
}

func (c *checker) asked() string {
	return map[dr.Action]string{dr.ActionFailover: c.drpc.Spec.FailoverCluster, dr.ActionRelocate: c.drpc.Spec.PreferredCluster}[c.drpc.Spec.Action]
}

// settles ends the faults, and expects one running copy and then no more writes.
func (c *checker) settles() {
	for _, s := range c.sites {
		s.dead, s.viewError = false, ""
	}
	for range 16 {
		c.step(99)
		for _, name := range c.names() {
			c.tick(name)
		}
	}
	c.step(99)
	live := c.ledger().Live.Cluster
	if status := c.drpc.Status; status.Progression != dr.ProgressionCompleted || (c.asked() != "" && live != c.asked()) {
		c.t.Fatalf("it did not settle on %q: %+v", c.asked(), status)
	}
	for name, s := range c.sites {
		if s.running != (name == live) {
			c.t.Fatalf("%s is live, and on %s running is %v", live, name, s.running)
		}
	}
	for _, w := range c.sites[live].data {
		if !c.everLive[w.epoch] {
			c.t.Fatalf("promise 4: write %d belongs to the void epoch %s", w.number, w.epoch)
		}
	}
	if plan := c.decide(); len(plan.Orders) > 0 || plan.Undeploy || plan.DeployTo != "" || !equality.Semantic.DeepEqual(plan.Status, c.drpc.Status) {
		c.t.Fatalf("it still writes at rest: %+v", plan)
	}
}
