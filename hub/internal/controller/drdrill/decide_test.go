package drdrill

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
)

// scene is a new drill of an application that runs on east.
type scene struct {
	facts
	drill lifeboatv1.DRDrill
}

func newScene() *scene {
	s := &scene{facts: facts{sites: map[string]agenttask.Site{}, now: time.Unix(1e9, 0), drpc: &dr.DRPlacementControl{Status: dr.DRPlacementControlStatus{
		Protection: &dr.Protection{Clusters: []dr.PolicyCluster{{Name: "east"}, {Name: "west"}, {Name: "north"}}, Live: &dr.Promotion{Cluster: "east"}},
		Conditions: []metav1.Condition{{Type: dr.ConditionPeerReady, Status: metav1.ConditionTrue}},
	}}}}
	s.drill.CreationTimestamp.Time = s.now
	return s
}

func (s *scene) reconcile()               { decide(&s.drill, s.facts) }
func (s *scene) after(span time.Duration) { s.reconcile(); s.now = s.now.Add(span) }
func (s *scene) complete()                { s.reconcile(); s.drill.Status.Phase = lifeboatv1.PhaseCompleted }
func (s *scene) failOver() {
	s.drpc.Spec.Action, s.drpc.Spec.FailoverCluster = dr.ActionFailover, "west"
}
func (s *scene) lacks(condition string, reason dr.Reason) {
	meta.SetStatusCondition(&s.drpc.Status.Conditions, metav1.Condition{Type: condition, Status: metav1.ConditionFalse, Reason: string(reason), Message: "a gap"})
}
func (s *scene) hourly() { s.drill.Spec.Schedule = "@every 1h" }

func TestWhatBecomesOfADrill(t *testing.T) {
	for name, test := range map[string]struct {
		do   func(*scene)
		want string
	}{
		"takes the first standby":      {func(*scene) {}, "ReadyToStart west"},
		"passes over a silent one":     {func(s *scene) { s.sites["west"] = agenttask.Site{Silent: "dead"} }, "ReadyToStart north"},
		"waits for the one it names":   {func(s *scene) { s.sites["west"], s.drill.Spec.Cluster = agenttask.Site{Silent: "dead"}, "west" }, "Queued "},
		"never runs on the primary":    {func(s *scene) { s.drill.Spec.Cluster = "east" }, "FailedValidation "},
		"needs its application":        {func(s *scene) { s.drpc = nil }, "FailedValidation "},
		"waits for a point":            {func(s *scene) { s.drpc.Status.Conditions = nil }, "Queued "},
		"but not for ever":             {func(s *scene) { s.drpc.Status.Conditions = nil; s.after(time.Hour) }, "Failed "},
		"fails for data left out":      {func(s *scene) { s.lacks(dr.ConditionProtected, dr.ReasonDataNotCaptured) }, "Failed "},
		"fails for lost owners":        {func(s *scene) { s.lacks(dr.ConditionPeerReady, dr.ReasonOwnersChanged) }, "Failed "},
		"fails with only torn points":  {func(s *scene) { s.lacks(dr.ConditionPeerReady, dr.ReasonNotCrashConsistent) }, "Failed "},
		"tries the point before those": {func(s *scene) { s.lacks(dr.ConditionProtected, dr.ReasonNotCrashConsistent) }, "ReadyToStart west"},
		"waits for an action":          {func(s *scene) { s.failOver() }, "Queued "},
		"runs for a dry run":           {func(s *scene) { s.failOver(); s.drpc.Spec.DryRun = true }, "ReadyToStart west"},
		"gives way to a request":       {func(s *scene) { s.reconcile(); s.failOver() }, "Cancelled west"},
		"gives way to a pending epoch": {func(s *scene) { s.reconcile(); s.drpc.Status.Protection.Pending = &dr.PendingPromotion{} }, "Cancelled west"},
		"gives way to a done action":   {func(s *scene) { s.reconcile(); s.drpc.Status.Protection.Live.Cluster = "west" }, "Cancelled west"},
		"ends with the protection":     {func(s *scene) { s.reconcile(); s.drpc = nil }, "Cancelled west"},
		"gives up on a silent agent":   {func(s *scene) { s.after(time.Hour) }, "Failed west"},
		"runs only once":               {func(s *scene) { s.complete(); s.after(time.Hour) }, "Completed west"},
		"waits for its first tick":     {func(s *scene) { s.hourly() }, " "},
		"runs again at the next":       {func(s *scene) { s.hourly(); s.after(time.Hour); s.complete(); s.after(time.Hour) }, "ReadyToStart west"},
		"catches up with one run":      {func(s *scene) { s.hourly(); s.after(9 * time.Hour); s.complete() }, "Completed west"},
		"never runs on a bad schedule": {func(s *scene) { s.drill.Spec.Schedule = "often"; s.after(time.Hour) }, " "},
	} {
		s := newScene()
		test.do(s)
		s.reconcile()
		if got := string(s.drill.Status.Phase) + " " + s.drill.Status.Cluster; got != test.want {
			t.Errorf("%s: got %q (%s), want %q", name, got, s.drill.Status.Message, test.want)
		}
	}
}

func TestAFailureShowsUntilARunPasses(t *testing.T) {
	s := newScene()
	s.hourly()
	for i, phase := range []lifeboatv1.Phase{lifeboatv1.PhaseFailed, lifeboatv1.PhaseCancelled, lifeboatv1.PhaseCompleted} {
		s.after(time.Hour)
		s.reconcile()
		s.drill.Status.Phase = phase
		if got := gauges(&s.drill.Status)[failed]; (got == 0) != (phase == lifeboatv1.PhaseCompleted) || len(s.drill.Status.Earlier) != i {
			t.Errorf("after %s the gauge is %v, with the earlier runs %v", phase, got, s.drill.Status.Earlier)
		}
	}
}
