package decide_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestPointsThatOnlyTheStoresKnow(t *testing.T) {
	const survey = dr.StepSurvey
	var old *dr.Protection
	// The hub and both groups are lost, and so are the volumes.
	prepare := func(w *world) {
		w.settle()
		old = w.ledger()
		w.survey.Lineage = &dr.StoredLineage{ID: old.Lineage, Live: old.Live}
		w.drpc.Status, w.decided, w.sites = dr.DRPlacementControlStatus{}, nil, map[string]*site{"east": {}, "west": {}}
	}
	adopts := func(do func(*world)) func(*world) {
		return func(w *world) {
			if do(w); w.ledger().Lineage != old.Lineage || w.ledger().Epoch().Number <= old.Epoch().Number {
				t.Errorf("lineage %s was not continued: %+v", old.Lineage, w.ledger())
			}
		}
	}
	afresh := func(w *world, lineage string) {
		w.drpc.Annotations = map[string]string{dr.StartAfreshAnnotation: lineage}
	}
	waiting := refused(dr.ReasonPointsExist, "", survey, survey)
	run(t, prepare, []scenario{
		{"keep the application from being deployed afresh", func(w *world) { w.settle() }, waiting},
		{"also if they can't be read", func(w *world) { w.survey.Lineage.Live = nil; w.failOver("west"); w.settle() }, waiting},
		{"also on other volumes of the same name", func(w *world) { w.sites["east"].hasPVC = true; w.failOver("west"); w.settle() }, waiting},
		{"unless a person says so", func(w *world) { afresh(w, strings.ToUpper(old.Lineage)+"\n"); w.settle() }, onEast},
		{"of these very points", func(w *world) { afresh(w, "ffff"); w.settle() }, waiting},
		{"are continued where the application still runs", adopts(func(w *world) {
			w.sites["east"].hasPVC, w.survey.Lineage.VolumesHere = true, true
			w.settle()
		}), onEast},
		{"are restored by a failover", adopts(func(w *world) { w.failOver("west"); w.settle() }),
			summary{dr.PhaseFailedOver, completed, "", "west", standby, serve}},
		{"also to the cluster that made them", adopts(func(w *world) { w.failOver("east"); w.settle() }),
			summary{dr.PhaseFailedOver, completed, "", "east", serve, standby}},
		{"are adopted while their primary is silent", adopts(func(w *world) {
			w.sites["east"].dead, w.drpc.Spec.PreferredCluster = true, "west"
			w.settle()
		}), refused(dr.ReasonSpecDisagrees, "", "", survey)},
		{"and can then be failed over to", adopts(func(w *world) {
			w.sites["east"].dead = true
			w.settle()
			w.failOver("west")
			w.settle()
		}), summary{dr.PhaseFailedOver, dr.ProgressionCleaningUp, "", "west", "", serve}},
	})

	run(t, func(w *world) { w.survey.Unreached = []string{"east"} }, []scenario{
		{"may be in a store that is down", func(w *world) { w.settle() },
			summary{dr.PhaseInitiating, dr.ProgressionCheckingClusters, dr.ReasonStoreFailed, "", survey, survey}},
		{"which a person can pass over", func(w *world) { w.settle(); afresh(w, w.ledger().Lineage); w.settle() }, onEast},
		{"and which is lost with its cluster", func(w *world) {
			w.sites["east"].dead, w.sites["east"].lost, w.drpc.Spec.PreferredCluster = true, true, "west"
			w.settle()
		}, summary{dr.PhaseDeployed, completed, "", "west", "", serve}},
	})
}

func TestAdoptedPointsArePromised(t *testing.T) {
	for name, test := range map[string]struct {
		unreached      []string
		torn, promised bool
	}{
		"the primary's store is lost with it":      {unreached: []string{"east"}, promised: true},
		"the standby's store may have a newer one": {unreached: []string{"west"}},
		"the newest is not crash-consistent":       {torn: true},
	} {
		g, w := NewWithT(t), newWorld("east", "west")
		w.settle()
		old := w.ledger()
		newest := dr.Point{ID: w.newest[old.Live.Epoch], CaptureTime: metav1.NewTime(w.now), NotCrashConsistent: test.torn}
		w.survey = dr.Survey{Lineage: &dr.StoredLineage{ID: old.Lineage, Live: old.Live, Newest: newest}, Unreached: test.unreached}
		w.drpc.Status, w.decided, w.sites = dr.DRPlacementControlStatus{}, nil, map[string]*site{"east": {dead: true}, "west": {}}
		w.settle()
		w.failOver("west")
		w.reconcile()
		g.Expect(w.ledger().Pending.Cause).To(Equal(dr.CauseFailover), name)
		g.Expect(w.ledger().Pending.NewestKnown == newest.ID).To(Equal(test.promised), name)
		g.Expect(newest.CaptureTime.Equal(w.drpc.Status.LastGroupSyncTime)).To(Equal(test.promised), name)
	}
}

func TestOnlyTheLivePrimaryIsPromotedInPlace(t *testing.T) {
	for _, target := range []string{"east", "west"} {
		g, w := NewWithT(t), newWorld("east", "west")
		w.settle()
		w.survey.Lineage = &dr.StoredLineage{ID: w.ledger().Lineage, Live: w.ledger().Live}
		w.drpc.Status, w.decided, w.sites = dr.DRPlacementControlStatus{}, nil, map[string]*site{"east": {}, "west": {}}
		clear(w.points) // The promotion stays at its order.
		w.failOver(target)
		w.settle()
		g.Expect(w.sites[target].group.Spec.Order).To(And(HaveField("Step", dr.StepPromote), HaveField("InPlace", target == "east")))
	}
}

func TestAClusterThatAnswersLateKeepsItsLineage(t *testing.T) {
	w := newWorld("east", "west")
	w.settle()
	old, east := w.ledger().Lineage, w.sites["east"]
	w.drpc.Status, w.sites["west"] = dr.DRPlacementControlStatus{}, &site{}
	east.dead, east.work, east.view = true, nil, nil
	w.settle()
	east.dead = false
	w.tick("east")
	if w.settle(); w.summary() != onEast || w.ledger().Lineage != old {
		t.Errorf("got %+v in lineage %s, want %+v in %s", w.summary(), w.ledger().Lineage, onEast, old)
	}
}

func TestAPrimaryThatHasLostItsVolumes(t *testing.T) {
	run(t, func(w *world) { w.settle(); w.sites["east"].rebuilt = true }, []scenario{
		{"is not available", func(w *world) { w.settle() }, refused(dr.ReasonPointsExist, "east", serve, standby)},
		{"is not deployed to", func(w *world) { w.decided = nil; w.settle() }, refused(dr.ReasonPointsExist, "", dr.StepKeep, standby)},
		{"can be failed over from", func(w *world) { w.failOver("west"); w.settle() }, summary{dr.PhaseFailedOver, completed, "", "west", standby, serve}},
		{"does not hold up the deletion", func(w *world) { w.decided = nil; w.settle(); w.delete(); w.settle() },
			summary{dr.PhaseDeleting, dr.ProgressionDeleting, dr.ReasonCleaningUp, "", dr.StepRelease, dr.StepRelease}},
	})
}

func TestAFailoverLosesNoMoreThanWasPromised(t *testing.T) {
	w := newWorld("east", "west")
	w.settle()
	promised := w.newest[w.ledger().Live.Epoch]
	older := dr.NewPointID(promised.Epoch(), 1)
	w.sites["east"].dead, w.sites["east"].view = true, nil // The report is gone with the primary.
	w.newest[promised.Epoch()] = older
	w.failOver("west")
	w.settle()
	if got := w.summary(); got != refused(dr.ReasonNoRecoveryPoint, "east", serve, dr.StepPromote) || w.ledger().Pending.NewestKnown != promised {
		t.Fatalf("an agent that took an older point by itself: got %+v and %+v", got, w.ledger().Pending)
	}

	outcome := &w.sites["west"].view.Status.Outcome
	outcome.Result, outcome.Reason = dr.Blocked, dr.ReasonOlderPoint
	w.reconcile()
	message := meta.FindStatusCondition(w.drpc.Status.Conditions, dr.ConditionAvailable).Message
	if !strings.HasSuffix(message, "kubectl lifeboat failover shop -n shop --to west --point "+string(older)) || !strings.Contains(message, "lastGroupSyncTime") {
		t.Errorf("the message lacks the loss or the command: %s", message)
	}

	w.edit(func(spec *dr.DRPlacementControlSpec) { spec.RecoveryPoint = older })
	if w.reconcile(); w.ledger().Pending.NewestKnown != older {
		t.Errorf("a mirror's point would be refused as a rollback: %+v", w.ledger().Pending)
	}
	if w.settle(); w.ledger().Live.BasePoint != older || w.ledger().LastSync.Epoch() != w.ledger().Live.Epoch {
		t.Errorf("the named point did not go live: %+v", w.ledger())
	}
}
