package drplan

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

// begin picks the applications of a new plan, or says what is wrong with it.
func begin(spec lifeboatv1.DRPlanSpec, f facts) (moves []lifeboatv1.Move, faults validation.Faults) {
	if faults = validation.Plan(spec, f.tenant); len(faults) > 0 {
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
		move.Message = fmt.Sprintf("Its DRPolicy %s lacks %s: move it by hand", drpc.Spec.DRPolicyRef.Name, cmp.Or(spec.To, "another cluster that is not lost"))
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
