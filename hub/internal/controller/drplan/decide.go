package drplan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

const defaultTimeout = 15 * time.Minute

// facts are all that a decision rests on.
type facts struct {
	// tenant is the only namespace that the plan reaches, or empty if it reaches all.
	tenant string
	// applications are those within that reach. They are read-only.
	applications []dr.DRPlacementControl
	sites        application.Sites
	now          time.Time
}

// step is the result of one decision. The edits may be made only after the status, which records the intent, is stored.
type step struct {
	status lifeboatv1.DRPlanStatus
	edits  []edit
	// requeueAfter is when the next application runs out of time.
	requeueAfter time.Duration
}

type edit struct {
	drpc *dr.DRPlacementControl
	spec *dr.DRPlacementControlSpec
}

func decide(plan *lifeboatv1.DRPlan, f facts) step {
	s, spec := step{status: *plan.Status.DeepCopy()}, plan.Spec
	s.status.ObservedGeneration = plan.Generation
	if s.status.Phase == "" {
		moves, faults := begin(spec, f)
		if id := plan.Annotations[idAnnotation]; id != string(plan.UID) {
			faults.Add("metadata.annotations["+idAnnotation+"]", "this is a copy of an earlier DRPlan: create it without the annotation to run it again")
		}
		if len(faults) > 0 {
			s.finish(lifeboatv1.PhaseFailedValidation, faults.String(), f.now)
			return s
		}
		s.status.Phase, s.status.StartTime, s.status.Applications = lifeboatv1.PhaseInProgress, new(metav1.NewTime(f.now)), moves
	}
	byUID := map[types.UID]*dr.DRPlacementControl{}
	for i := range f.applications {
		byUID[f.applications[i].UID] = &f.applications[i]
	}
	moves := s.status.Applications
	for i := range moves {
		if !moves[i].State.Final() {
			follow(&moves[i], spec, byUID[moves[i].UID], f.now)
		}
	}
	admit(moves, spec, f.now)
	for i := range moves {
		if move := &moves[i]; move.State.Active() {
			if next := nextSpec(move, spec.Action, byUID[move.UID]); next != nil {
				s.edits = append(s.edits, edit{byUID[move.UID], next})
			}
			left := max(deadline(move, spec).Sub(f.now), time.Millisecond)
			s.requeueAfter = min(cmp.Or(s.requeueAfter, left), left)
		}
	}
	s.sum(spec, f.now)
	return s
}

// admit starts as many of the first unfinished wave as may run at once, or skips all that waits.
func admit(moves []lifeboatv1.Move, spec lifeboatv1.DRPlanSpec, now time.Time) {
	first := slices.IndexFunc(moves, unfinished)
	if first < 0 {
		return
	}
	wave, stop := moves[first].Wave, ""
	missed := slices.IndexFunc(moves[:first], func(move lifeboatv1.Move) bool { return move.Wave != wave && move.State != lifeboatv1.MoveReady })
	if spec.Cancel {
		stop = "The plan was cancelled"
	} else if missed >= 0 && spec.OnFailure != lifeboatv1.FailureContinue {
		stop = fmt.Sprintf("%s/%s of an earlier wave did not arrive", moves[missed].Namespace, moves[missed].Name)
	}
	room := max(spec.Concurrency, 1) - count(moves, lifeboatv1.MoveMoving) - count(moves, lifeboatv1.MoveStarting)
	for i := range moves {
		switch move := &moves[i]; {
		case move.State != lifeboatv1.MovePending:
		case stop != "":
			end(move, lifeboatv1.MoveSkipped, stop, now)
		case move.Wave == wave && room > 0:
			move.State, move.StartTime = lifeboatv1.MoveMoving, new(metav1.NewTime(now))
			room--
		}
	}
}

func unfinished(move lifeboatv1.Move) bool { return !move.State.Final() }

func count(moves []lifeboatv1.Move, state lifeboatv1.MoveState) (n int32) {
	for i := range moves {
		if moves[i].State == state {
			n++
		}
	}
	return n
}

// sum derives the phase and the message from the applications.
func (s *step) sum(spec lifeboatv1.DRPlanSpec, now time.Time) {
	status, moves := &s.status, s.status.Applications
	status.Ready, status.Total = count(moves, lifeboatv1.MoveReady), int32(len(moves))
	tally := fmt.Sprintf("%d of %d applications have arrived", status.Ready, status.Total)
	if at := slices.IndexFunc(moves, unfinished); at >= 0 {
		if status.Message = tally; moves[at].Wave != "" {
			status.Message += "; wave " + moves[at].Wave + " is moving"
		}
		return
	}
	missed := slices.IndexFunc(moves, func(move lifeboatv1.Move) bool { return move.State != lifeboatv1.MoveReady })
	phase := lifeboatv1.PhasePartiallyFailed
	switch {
	case len(moves) == 0:
		phase, tally = lifeboatv1.PhaseCompleted, "No protected application that the plan picks runs on "+spec.From
	case missed < 0:
		phase = lifeboatv1.PhaseCompleted
	case spec.Cancel:
		phase = lifeboatv1.PhaseCancelled
	case status.Ready == 0:
		phase = lifeboatv1.PhaseFailed
	}
	if missed >= 0 {
		tally += fmt.Sprintf(". %s/%s is %s: %s", moves[missed].Namespace, moves[missed].Name, moves[missed].State, moves[missed].Message)
	}
	s.finish(phase, tally, now)
}

func (s *step) finish(phase lifeboatv1.Phase, message string, now time.Time) {
	s.status.Phase, s.status.Message, s.status.CompletionTime = phase, message, new(metav1.NewTime(now))
}
