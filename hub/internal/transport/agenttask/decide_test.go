package agenttask

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

func TestWhatBecomesOfATask(t *testing.T) {
	var (
		given, work    = access{given: true}, ocm.Delivery{Exists: true}
		refused        = ocm.Delivery{Exists: true, Failure: "no such kind"}
		present        = ocm.Answer{State: ocm.Present}
		silent, gone   = Site{Silent: "dead"}, Site{Gone: "lost"}
		done, underway lifeboatv1.AgentTaskStatus
	)
	done.Phase, underway.Phase = lifeboatv1.PhaseCompleted, lifeboatv1.PhaseInProgress
	for name, test := range map[string]struct {
		facts facts
		want  string
	}{
		"new":                              {facts{access: given}, "send"},
		"the agent lacks the bucket":       {facts{}, "waits"},
		"the hub has no credentials":       {facts{access: access{fault: "no Secret"}}, "Failed untouched"},
		"cancelled before it is sent":      {facts{cancel: true, site: silent}, "Cancelled untouched"},
		"cancelled after":                  {facts{cancel: true, delivery: work}, "send"},
		"cancelled on a dead cluster":      {facts{cancel: true, delivery: work, site: silent}, "waits send"},
		"not sent to a dead cluster":       {facts{access: given, site: silent}, "waits"},
		"absent may be on its way":         {facts{delivery: work, answer: ocm.Answer{State: ocm.Absent}}, "send"},
		"running":                          {facts{delivery: work, answer: present, reported: underway}, "InProgress send"},
		"its cluster is lost":              {facts{delivery: work, site: gone, answer: present, reported: underway}, "Failed"},
		"it ended before that":             {facts{delivery: work, site: gone, cancel: true, answer: present, reported: done}, "Completed"},
		"its work vanished once it ran":    {facts{started: true, access: given}, "Failed"},
		"or once it had a view":            {facts{answer: ocm.Answer{State: ocm.Absent}, access: given}, "Failed"},
		"refused":                          {facts{delivery: refused}, "waits send"},
		"refused and cancelled":            {facts{delivery: refused, cancel: true}, "Cancelled"},
		"only the cancellation is refused": {facts{delivery: refused, cancel: true, started: true}, "waits send"},
	} {
		report, send := decide(test.facts)
		got := []string{string(report.Status.Phase)}
		if report.Untouched {
			got = append(got, "untouched")
		}
		if report.Waiting != "" {
			got = append(got, "waits")
		}
		if send {
			got = append(got, "send")
		}
		if !slices.Equal(strings.Fields(strings.Join(got, " ")), strings.Fields(test.want)) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestAStaleOwnerSendsNothing(t *testing.T) {
	kinds := runtime.NewScheme()
	if err := errors.Join(lifeboatv1.AddToScheme(kinds), ramendrv1.AddToScheme(kinds), viewv1.AddToScheme(kinds), clusterv1.Install(kinds), workv1.Install(kinds)); err != nil {
		t.Fatal(err)
	}
	owner := &lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "one", ResourceVersion: "7"}}
	hub := fake.NewClientBuilder().WithScheme(kinds).WithObjects(owner.DeepCopy()).Build()
	owner.ResourceVersion = "6"
	if _, err := (Dispatcher{hub: hub, live: hub}).Drive(t.Context(), owner, Order{Ref: Reference("east", "backup", owner)}); !controller.IsStale(err) {
		t.Fatalf("got %v, want a conflict", err)
	}
}

func TestAKeeperTaskBacksOffUntilItSucceeds(t *testing.T) {
	var (
		state  lifeboatv1.KeeperTask
		report Report
		pauses []time.Duration
	)
	report.Status.Phase, report.Status.Message = lifeboatv1.PhaseFailed, "store down"
	for range 100 {
		state.Task = &lifeboatv1.TaskReference{Cluster: "east"}
		attempt := settle(&state, report, time.Now())
		if attempt.Done != nil || state.Task != nil || !strings.Contains(attempt.Waiting, "store down") {
			t.Fatalf("got %+v and %+v", attempt, state)
		}
		pauses = append(pauses, attempt.RequeueAfter)
	}
	if !slices.IsSorted(pauses) || pauses[0] != firstRetry || pauses[99] != lastRetry {
		t.Errorf("pauses are %v", pauses)
	}
	report.Status.Phase = lifeboatv1.PhaseCompleted
	if attempt := settle(&state, report, time.Now()); attempt.Done == nil || state != (lifeboatv1.KeeperTask{}) {
		t.Errorf("got %+v and %+v", attempt, state)
	}
}
