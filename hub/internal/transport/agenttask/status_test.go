package agenttask

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestAPhaseNeverGoesBack(t *testing.T) {
	run := lifeboatv1.Run{Phase: lifeboatv1.PhaseReadyToStart, Warnings: []string{"the hub's"}}
	for _, step := range []struct{ reported, want lifeboatv1.Phase }{
		{"", lifeboatv1.PhaseReadyToStart},
		{lifeboatv1.PhaseInProgress, lifeboatv1.PhaseInProgress},
		{"", lifeboatv1.PhaseInProgress},
		{lifeboatv1.PhaseFailed, lifeboatv1.PhaseFailed},
		{lifeboatv1.PhaseInProgress, lifeboatv1.PhaseFailed},
		{lifeboatv1.PhaseCompleted, lifeboatv1.PhaseFailed},
	} {
		ApplyReport(&run, Report{Status: lifeboatv1.AgentTaskStatus{Run: lifeboatv1.Run{Phase: step.reported, Warnings: []string{"the agent's"}}}}, time.Now())
		if run.Phase != step.want || len(run.Warnings) != 2 || (run.CompletionTime != nil) != step.want.Final() {
			t.Fatalf("after %q: got %+v, want %s", step.reported, run, step.want)
		}
	}
}

func TestScheduledFollowsTheMember(t *testing.T) {
	var list []metav1.Condition
	run := lifeboatv1.Run{Phase: lifeboatv1.PhaseInProgress}
	if Conditions(&list, run, true, 1); !meta.IsStatusConditionFalse(list, lifeboatv1.ConditionScheduled) {
		t.Errorf("with no member: %+v", list)
	}
	run.Member = &lifeboatv1.PodContainer{Namespace: "shop", Pod: "db-1"}
	Conditions(&list, run, true, 1)
	if scheduled := conditions.Of(list, lifeboatv1.ConditionScheduled); !scheduled.IsTrue() || !strings.Contains(scheduled.Message, "shop/db-1") {
		t.Errorf("with a member: %+v", list)
	}
}
