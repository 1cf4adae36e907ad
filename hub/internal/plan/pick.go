package plan

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validate"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

// pick lists the applications that a plan moves, in order.
func pick(spec lifeboatv1.DRPlanSpec, f facts) (moves []lifeboatv1.Move, faults validate.Faults) {
	if faults = validate.Plan(spec, f.tenant); len(faults) > 0 {
		return nil, faults
	}
	for i := range f.applications {
		drpc := &f.applications[i]
		ledger := drpc.Status.Protection
		if ledger == nil || ledger.Live == nil || ledger.Live.Cluster != spec.From || drpc.DeletionTimestamp != nil ||
			!pattern.Selects(spec.Namespaces, nil, drpc.Namespace) || !picks(spec.Selector, drpc) {
			continue
		}
		moves = append(moves, newMove(spec, drpc, f.lost))
	}
	// A cluster that is gone for good may have lost its DRCluster, and still has applications.
	if _, known := f.lost[spec.From]; !known && len(moves) == 0 {
		faults.Add("spec.from", "there is no DRCluster %q: name the cluster to empty", spec.From)
	}
	if lost, known := f.lost[spec.To]; spec.To != "" && (lost || !known) {
		faults.Add("spec.to", "DRCluster %q does not exist, or is declared lost: name another, or leave the field out", spec.To)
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
	return moves, faults
}

func picks(selector metav1.LabelSelector, drpc *dr.DRPlacementControl) bool {
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	return err == nil && parsed.Matches(labels.Set(drpc.Labels))
}

func newMove(spec lifeboatv1.DRPlanSpec, drpc *dr.DRPlacementControl, lost map[string]bool) lifeboatv1.Move {
	move := lifeboatv1.Move{
		Namespace: drpc.Namespace, Name: drpc.Name, UID: drpc.UID, Generation: drpc.Generation, DryRun: drpc.Spec.DryRun, State: lifeboatv1.MovePending,
	}
	if at := slices.IndexFunc(spec.Waves, func(wave lifeboatv1.Wave) bool { return picks(wave.Selector, drpc) }); at >= 0 {
		move.Wave = spec.Waves[at].Name
	}
	for _, cluster := range dr.ClusterNames(drpc.Status.Protection.Clusters) {
		if cluster != spec.From && !lost[cluster] && cluster == cmp.Or(spec.To, cluster) {
			move.To = cluster
			return move
		}
	}
	move.State = lifeboatv1.MoveFailed
	move.Message = fmt.Sprintf("Its DRPolicy %s lacks %s: move it by hand", drpc.Spec.DRPolicyRef.Name, cmp.Or(spec.To, "another cluster that is not lost"))
	return move
}
