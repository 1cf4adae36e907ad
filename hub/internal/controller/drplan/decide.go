package drplan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

const defaultTimeout = 15 * time.Minute

// facts are all that a decision rests on.
type facts struct {
	// tenant is the only namespace that the plan reaches, or empty if it reaches all.
	tenant string
	// narrowed refuses a plan that was written for an admin namespace, and is in none.
	narrowed validation.Faults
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
	// awaitsTraffic keeps the plan from ending.
	awaitsTraffic bool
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
			noteLoss(&moves[i], byUID[moves[i].UID])
			follow(&moves[i], spec, byUID[moves[i].UID], f.now)
		}
		if left := followTraffic(&moves[i], spec, byUID[moves[i].UID], f.now); left > 0 {
			s.awaitsTraffic, s.requeueAfter = true, min(cmp.Or(s.requeueAfter, left), left)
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
	if s.awaitsTraffic {
		status.Message = tally + "; waiting for traffic to follow"
		return
	}
	missed := slices.IndexFunc(moves, func(move lifeboatv1.Move) bool { return move.State != lifeboatv1.MoveReady })
	if missed < 0 {
		missed = slices.IndexFunc(moves, LacksTraffic)
	}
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

// begin picks the applications of a new plan, or says what is wrong with it.
func begin(spec lifeboatv1.DRPlanSpec, f facts) (moves []lifeboatv1.Move, faults validation.Faults) {
	if faults = append(validation.Plan(spec, f.tenant), f.narrowed...); len(faults) > 0 {
		return nil, faults
	}
	moves = Pick(spec, f.applications, f.sites)
	// A cluster that is gone for good may be unknown by now, and still has applications.
	if _, known := f.sites[spec.From]; !known && len(moves) == 0 {
		faults.Add("spec.from", "there is no cluster %q: name the one to empty", spec.From)
	}
	if site, known := f.sites[spec.To]; spec.To != "" && (site.Lost || !known) {
		faults.Add("spec.to", "cluster %q does not exist, or is declared lost: name another, or leave the field out", spec.To)
	}
	return moves, faults
}

// Pick lists the applications that a plan would move now, in order. One that it would not order is Failed already.
func Pick(spec lifeboatv1.DRPlanSpec, applications []dr.DRPlacementControl, sites application.Sites) (moves []lifeboatv1.Move) {
	for i := range applications {
		drpc := &applications[i]
		ledger := drpc.Status.Protection
		if ledger != nil && ledger.Live != nil && ledger.Live.Cluster == spec.From && drpc.DeletionTimestamp == nil &&
			pattern.Selects(spec.Namespaces, nil, drpc.Namespace) && picks(spec.Selector, drpc) {
			moves = append(moves, newMove(spec, drpc, sites))
		}
	}
	rank := func(move lifeboatv1.Move) int {
		if at := slices.IndexFunc(spec.Waves, func(wave lifeboatv1.Wave) bool { return wave.Name == move.Wave }); at >= 0 {
			return at
		}
		return len(spec.Waves)
	}
	slices.SortFunc(moves, func(a, b lifeboatv1.Move) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return moves
}

func picks(selector metav1.LabelSelector, drpc *dr.DRPlacementControl) bool {
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	return err == nil && parsed.Matches(labels.Set(drpc.Labels))
}

func newMove(spec lifeboatv1.DRPlanSpec, drpc *dr.DRPlacementControl, sites application.Sites) lifeboatv1.Move {
	move := lifeboatv1.Move{
		Namespace: drpc.Namespace, Name: drpc.Name, UID: drpc.UID, Generation: drpc.Generation, DryRun: drpc.Spec.DryRun, State: lifeboatv1.MovePending,
	}
	if at := slices.IndexFunc(spec.Waves, func(wave lifeboatv1.Wave) bool { return picks(wave.Selector, drpc) }); at >= 0 {
		move.Wave = spec.Waves[at].Name
	}
	if move.To = target(spec, drpc, sites); move.To == "" {
		move.Message = fmt.Sprintf("Its DRPolicy %s lacks %s: move it by hand", drpc.PolicyInForce(), cmp.Or(spec.To, "another cluster that is not lost"))
	} else {
		move.Message = editBlocker(&move, spec, drpc)
	}
	if move.Message != "" {
		move.State = lifeboatv1.MoveFailed
	}
	return move
}

// target prefers a cluster that answers, and of those the one that the application is on its way to.
func target(spec lifeboatv1.DRPlanSpec, drpc *dr.DRPlacementControl, sites application.Sites) string {
	standbys := slices.DeleteFunc(application.Standbys(drpc), func(name string) bool { return sites[name].Lost || name != cmp.Or(spec.To, name) })
	open := slices.DeleteFunc(slices.Clone(standbys), func(name string) bool { return sites[name].Obstacle() != "" })
	if asked := application.Target(drpc); slices.Contains(open, asked) {
		return asked
	}
	return cmp.Or(append(open, standbys...)...)
}
