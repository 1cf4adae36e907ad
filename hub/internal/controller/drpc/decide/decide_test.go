package decide_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
)

// summary is what a user sees, with each cluster's order.
type summary struct {
	Phase       dr.Phase
	Progression dr.Progression
	Reason      dr.Reason
	Decided     string
	East, West  dr.Step
}

func (w *world) summary() summary {
	status := w.drpc.Status
	got := summary{Phase: status.Phase, Progression: status.Progression}
	if available := meta.FindStatusCondition(status.Conditions, dr.ConditionAvailable); available.Status != metav1.ConditionTrue {
		got.Reason = dr.Reason(available.Reason)
	}
	if len(w.decided) == 1 {
		got.Decided = w.decided[0]
	}
	for name, step := range map[string]*dr.Step{"east": &got.East, "west": &got.West} {
		if work := w.sites[name].work; work != nil {
			*step = work.Order.Step
		}
	}
	return got
}

type scenario struct {
	name string
	do   func(w *world)
	want summary
}

func run(t *testing.T, prepare func(*world), scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			w := newWorld("east", "west")
			prepare(w)
			s.do(w)
			if diff := cmp.Diff(s.want, w.summary()); diff != "" {
				t.Errorf("(-want +got):\n%s\n%+v", diff, w.drpc.Status.Conditions)
			}
		})
	}
}

const (
	completed = dr.ProgressionCompleted
	serve     = dr.StepServe
	standby   = dr.StepStandby
)

var (
	onEast = summary{dr.PhaseDeployed, completed, "", "east", serve, standby}
	onWest = summary{dr.PhaseDeployed, completed, "", "west", standby, serve}
)

func refused(reason dr.Reason, decided string, east, west dr.Step) summary {
	return summary{dr.PhaseWaitForUser, dr.ProgressionPaused, reason, decided, east, west}
}

func TestFirstDeployment(t *testing.T) {
	unpreferred := func(w *world) { w.drpc.Spec.PreferredCluster = "" }
	survey := dr.StepSurvey
	run(t, func(*world) {}, []scenario{
		{"goes to the preferred cluster", func(w *world) { w.settle() }, onEast},
		{"stays where the placement points", func(w *world) { w.decided = []string{"west"}; w.settle() }, onWest},
		{"stays where its PVCs are", func(w *world) { w.sites["west"].hasPVC = true; w.settle() }, onWest},
		{"follows the placement's constraints", func(w *world) { unpreferred(w); w.fitting = []string{"west"}; w.settle() }, onWest},
		{"is scheduled only once", func(w *world) { unpreferred(w); w.settle(); w.fitting = []string{"west"}; w.settle() }, onEast},
		{"waits for every cluster", func(w *world) { w.sites["west"].dead = true; w.settle() },
			summary{dr.PhaseInitiating, dr.ProgressionCheckingClusters, dr.ReasonWaitingForCluster, "", survey, ""}},
		{"passes over a lost cluster", func(w *world) { unpreferred(w); w.sites["east"].dead, w.sites["east"].lost = true, true; w.settle() },
			summary{dr.PhaseDeployed, completed, "", "west", "", serve}},
		{"waits for a dead preferred cluster", func(w *world) { w.sites["east"].dead = true; w.settle() },
			summary{dr.PhaseInitiating, dr.ProgressionCheckingClusters, dr.ReasonWaitingForCluster, "", "", survey}},
		{"says when no cluster fits", func(w *world) { unpreferred(w); w.fitting = nil; w.settle() }, refused(dr.ReasonNoClusterFits, "", survey, survey)},
		{"refuses a decision for two clusters", func(w *world) { w.decided = []string{"east", "west"}; w.settle() },
			refused(dr.ReasonPlacementNotUsable, "", survey, survey)},
		{"never begins with a failover to blank volumes", func(w *world) { w.failOver("west"); w.settle() },
			refused(dr.ReasonNoRecoveryPoint, "", survey, survey)},
		{"refuses a dry run", func(w *world) { w.drpc.Spec.DryRun = true; w.settle() }, refused(dr.ReasonUnsupportedField, "", "", "")},
		{"leaves another product's group alone", func(w *world) { w.sites["west"].view = &dr.VolumeReplicationGroup{}; w.settle() },
			refused(dr.ReasonForeignGroup, "", "", "")},
	})
}

func TestActions(t *testing.T) {
	failedOver := summary{dr.PhaseFailedOver, completed, "", "west", standby, serve}
	awaitingWest := summary{dr.PhaseFailingOver, dr.ProgressionWaitingForRestore, dr.ReasonOrderSent, "east", serve, dr.StepPromote}
	cleaningUp := summary{dr.PhaseFailedOver, dr.ProgressionCleaningUp, "", "west", standby, serve}
	run(t, func(w *world) { w.settle() }, []scenario{
		{"a failover leaves its source alone until the target is live", func(w *world) { w.failOver("west"); w.settle("east") }, awaitingWest},
		{"a failover does not wait for its source", func(w *world) { w.sites["east"].dead = true; w.failOver("west"); w.settle() }, cleaningUp},
		{"a failover ends when its source has cleaned up", func(w *world) { w.failOver("west"); w.settle() }, failedOver},
		{"a view's error is not a clean-up", func(w *world) { w.sites["east"].viewError = "timeout"; w.failOver("west"); w.settle() }, cleaningUp},
		{"a report of an old generation proves nothing", func(w *world) {
			w.failOver("west")
			w.reconcile()
			w.tick("west")
			w.sites["west"].view.Generation++
			w.reconcile()
		}, awaitingWest},
		{"a failover without a point is refused", func(w *world) { clear(w.points); w.failOver("west"); w.settle("west") },
			refused(dr.ReasonNoRecoveryPoint, "east", serve, dr.StepPromote)},
		{"a point of another epoch is not accepted", func(w *world) {
			w.failOver("west")
			w.reconcile()
			w.tick("west")
			w.sites["west"].view.Status.Outcome.Point = "7-ab-1"
			w.reconcile()
		}, refused(dr.ReasonNoRecoveryPoint, "east", serve, dr.StepPromote)},
		{"a named point serves one failover", func(w *world) {
			w.drpc.Spec.RecoveryPoint = w.newest[w.ledger().Live.Epoch]
			w.failOver("west")
			w.settle()
			w.failOver("east")
			w.settle()
		}, refused(dr.ReasonInvalidSpec, "west", standby, serve)},
		{"a withdrawal wins over a promotion that is reported with it", func(w *world) {
			w.failOver("west")
			w.reconcile()
			w.tick("west")
			w.withdraw()
			w.settle()
		}, onEast},
		{"a relocation keeps the application running while its target is silent", func(w *world) { w.relocate("west"); w.settle("east") },
			summary{dr.PhaseRelocating, dr.ProgressionCheckingClusters, dr.ReasonOrderSent, "east", dr.StepHold, standby}},
		{"a relocation completes", func(w *world) { w.relocate("west"); w.settle() }, summary{dr.PhaseRelocated, completed, "", "west", standby, serve}},
		{"a failback returns to the remembered decision", func(w *world) {
			w.failOver("west")
			w.settle()
			w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.PreferredCluster = dr.ActionFailback, "" })
			w.settle()
		}, summary{dr.PhaseRelocated, completed, "", "east", serve, standby}},
		{"a failback to the failover cluster is refused", func(w *world) {
			w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.FailoverCluster = dr.ActionFailback, "east" })
			w.settle()
		}, refused(dr.ReasonFailbackRefused, "east", serve, standby)},
		{"asking for where it is changes nothing", func(w *world) { w.failOver("east"); w.reconcile() },
			summary{dr.PhaseFailedOver, completed, "", "east", serve, standby}},
		{"a cluster outside the policy is refused", func(w *world) { w.failOver("south"); w.settle() },
			refused(dr.ReasonClusterNotInPolicy, "east", serve, standby)},
		{"a lost cluster is no target", func(w *world) { w.sites["west"].lost = true; w.failOver("west"); w.settle() },
			refused(dr.ReasonClusterLost, "east", serve, standby)},
		{"a failover outlives the policy", func(w *world) { w.policy = nil; w.failOver("west"); w.settle("east", "west") }, failedOver},
	})
}

func TestADecisionThatSomeoneElseChanged(t *testing.T) {
	keeping := summary{dr.PhaseDeploying, dr.ProgressionWaitForReadiness, dr.ReasonOrderSent, "", dr.StepKeep, standby}
	run(t, func(w *world) { w.settle() }, []scenario{
		{"is not fixed before the volumes are back", func(w *world) { w.decided = nil; w.settle("west") }, keeping},
		{"is cleared if it names a standby", func(w *world) { w.decided = []string{"west"}; w.reconcile() }, keeping},
		{"is fixed then", func(w *world) { w.decided = nil; w.settle() }, onEast},
	})
}

func TestSharedStorage(t *testing.T) {
	unfenced := summary{dr.PhaseFailingOver, dr.ProgressionWaitForFencing, dr.ReasonWaitingForFencing, "east", serve, standby}
	run(t, func(w *world) { w.policy.Spec.SchedulingInterval = ""; w.settle() }, []scenario{
		{"a failover waits for the fence", func(w *world) { w.failOver("west"); w.settle() }, unfenced},
		{"also of a lost cluster", func(w *world) { w.sites["east"].lost = true; w.failOver("west"); w.settle("west") }, unfenced},
		{
			"and goes on behind it", func(w *world) { w.sites["east"].fenced = true; w.failOver("west"); w.settle() },
			summary{dr.PhaseFailedOver, completed, "", "west", standby, serve},
		},
		{"but not if it is lifted too soon", func(w *world) {
			w.sites["east"].fenced = true
			w.failOver("west")
			w.reconcile()
			w.sites["east"].fenced = false
			w.settle()
		}, summary{dr.PhaseFailingOver, dr.ProgressionWaitForFencing, dr.ReasonWaitingForFencing, "east", serve, dr.StepPromote}},
		{
			"a fenced cluster is no target", func(w *world) { w.sites["west"].fenced = true; w.relocate("west"); w.settle() },
			refused(dr.ReasonClusterFenced, "east", serve, standby),
		},
	})
}

func TestAnEpochThatOnlyAStoreKnows(t *testing.T) {
	w := newWorld("east", "west")
	w.settle()
	w.sites["east"].view.Status.Superseded = &dr.Promotion{Epoch: dr.Epoch{Number: 5, ID: "ff"}, Cluster: "west", Cause: dr.CauseFailover}
	w.reconcile()
	if diff := cmp.Diff(refused(dr.ReasonSpecDisagrees, "east", serve, standby), w.summary()); diff != "" || w.ledger().Live.Cluster != "west" {
		t.Errorf("the ledger has %+v, and (-want +got):\n%s", w.ledger().Live, diff)
	}
}

func TestDeletion(t *testing.T) {
	removing := func(decided string) summary {
		return summary{dr.PhaseDeleting, dr.ProgressionDeleting, dr.ReasonCleaningUp, decided, dr.StepRelease, dr.StepRelease}
	}
	eastDies := func(w *world) { w.sites["east"].dead = true; w.failOver("west"); w.settle(); w.delete() }
	run(t, func(w *world) { w.settle() }, []scenario{
		{"leaves the decision", func(w *world) { w.delete(); w.settle() }, removing("east")},
		{"finishes a failover", func(w *world) { w.failOver("west"); w.reconcile(); w.delete(); w.settle() }, removing("west")},
		{"withdraws a relocation that is draining", func(w *world) {
			w.relocate("west")
			for len(w.decided) > 0 {
				w.tick("east")
				w.tick("west")
				w.reconcile()
			}
			w.delete()
			w.settle()
		}, removing("east")},
		{"waits for a dead cluster", func(w *world) { eastDies(w); w.settle() },
			summary{dr.PhaseDeleting, dr.ProgressionDeleting, dr.ReasonWaitingForCluster, "west", standby, serve}},
		{"does not wait for a lost one", func(w *world) { eastDies(w); w.sites["east"].lost = true; w.settle() },
			summary{dr.PhaseDeleting, dr.ProgressionDeleting, dr.ReasonCleaningUp, "west", standby, dr.StepRelease}},
	})
}

func TestAHubThatKnowsLessThanTheClusters(t *testing.T) {
	var saved *dr.DRPlacementControl
	restore := func(w *world) {
		w.drpc, w.decided = saved, []string{"east"}
		w.sites["east"].work, w.sites["west"].work = nil, nil
	}
	run(t, func(w *world) { w.settle(); saved = w.drpc.DeepCopy(); w.failOver("west"); w.settle() }, []scenario{
		{"orders nothing while its spec disagrees", func(w *world) { restore(w); w.reconcile(); w.reconcile() },
			refused(dr.ReasonSpecDisagrees, "east", "", "")},
		{"goes on once the spec is edited", func(w *world) { restore(w); w.reconcile(); w.failOver("west"); w.settle("west") },
			summary{dr.PhaseFailedOver, dr.ProgressionCleaningUp, "", "west", standby, serve}},
		{"goes on once the live epoch is confirmed", func(w *world) {
			restore(w)
			w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.FailoverCluster = dr.ActionFailover, "west" })
			w.reconcile()
			w.drpc.Annotations = map[string]string{dr.ConfirmAnnotation: w.ledger().Live.Epoch.ID}
			w.settle("west")
		}, summary{dr.PhaseFailedOver, dr.ProgressionCleaningUp, "", "west", standby, serve}},
		{"takes no other epoch's confirmation", func(w *world) {
			restore(w)
			w.drpc.Annotations = map[string]string{dr.ConfirmAnnotation: w.ledger().Live.Epoch.ID}
			w.reconcile()
			w.reconcile()
		}, refused(dr.ReasonSpecDisagrees, "east", "", "")},
		{"adopts what runs when it has no status", func(w *world) {
			w.drpc.Status = dr.DRPlacementControlStatus{}
			w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.PreferredCluster = "", "west" })
			w.settle()
		}, onWest},
	})
}

func TestDeparturesAreConfirmedOnlyAtRest(t *testing.T) {
	for action, want := range map[dr.Action][]types.UID{"": {"pv"}, dr.ActionFailover: nil} {
		w := newWorld("east", "west")
		w.settle()
		w.sites["east"].view.Status.Departures = []types.UID{"pv"}
		w.edit(func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.FailoverCluster = action, "west" })
		w.reconcile()
		if diff := cmp.Diff(want, w.sites["east"].work.Order.ConfirmedDepartures); diff != "" {
			t.Errorf("action %q (-want +got):\n%s", action, diff)
		}
	}
}

func TestAnActionIsTimedOnceFromItsStoredStart(t *testing.T) {
	w := newWorld("east", "west")
	w.settle()
	w.failOver("west")
	var finished []dr.ActionTime
	for range 6 {
		if plan := w.reconcile(); plan.Finished != nil {
			finished = append(finished, *plan.Finished)
		}
		w.tick("west")
	}
	// The model's clock takes a second for each reconcile: order, go live, see the decision.
	want := []dr.ActionTime{{Action: dr.ActionFailover, Duration: metav1.Duration{Duration: 2 * time.Second}}}
	if !cmp.Equal(finished, want) || !cmp.Equal(w.drpc.Status.ActionTimes, want) {
		t.Errorf("finished %v and stored %v, want %v", finished, w.drpc.Status.ActionTimes, want)
	}
}

func TestSelectorClash(t *testing.T) {
	type labels = map[string]string
	for _, c := range []struct {
		name         string
		first, later labels
		clash        bool
	}{
		{"equal", labels{"app": "a"}, labels{"app": "a"}, true},
		{"narrower", labels{"app": "a"}, labels{"app": "a", "tier": "db"}, true},
		{"everything", labels{"app": "a"}, nil, true},
		{"apart", labels{"app": "a"}, labels{"app": "b"}, false},
	} {
		both := make([]dr.DRPlacementControl, 2)
		both[0].Name, both[0].Spec.PVCSelector.MatchLabels, both[0].Status.Protection = "z", c.first, &dr.Protection{}
		both[1].Name, both[1].Spec.PVCSelector.MatchLabels = "a", c.later
		if got := !decide.SelectorClash(&both[1], "", both).IsZero(); got != c.clash || !decide.SelectorClash(&both[0], "", both).IsZero() {
			t.Errorf("%s: the newcomer's refusal is %v, want %v and none for the first", c.name, got, c.clash)
		}
	}
}
