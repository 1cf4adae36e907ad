package scenarios

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rulev1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func (s *scene) newRule() *rulev1.PlacementRule {
	rule, _ := s.NewPlacement().(*rulev1.PlacementRule)
	return rule
}

func (s *scene) newPlacement() *clusterv1beta1.Placement {
	s.Placement = app.Placement
	placement, _ := s.NewPlacement().(*clusterv1beta1.Placement)
	return placement
}

var onlyWest = metav1.LabelSelector{MatchLabels: map[string]string{"name": west}}

func aRuleIsScheduledByItsConstraints(s *scene) {
	rule := s.newRule()
	rule.Spec.ClusterSelector = onlyWest.DeepCopy()
	s.scheduledToWest(rule)
}

func aPlacementIsScheduledByItsConstraints(s *scene) {
	placement := s.newPlacement()
	placement.Spec.Predicates = []clusterv1beta1.ClusterPredicate{{
		RequiredClusterSelector: clusterv1beta1.ClusterSelector{LabelSelector: *onlyWest.DeepCopy()},
	}}
	s.scheduledToWest(placement)
}

// scheduledToWest also checks that the choice is remembered as the way home.
func (s *scene) scheduledToWest(placement client.Object) {
	s.Preferred = ""
	s.create(s.Source(), placement, s.NewDRPC())
	onEast := s.failOver(east, s.safeRecords(west, dr.PhaseDeployed))
	s.Expect(s.await().Status.PreferredDecision.ClusterName).To(Equal(west))
	s.must(s.Relocate(s.ctx, ""))
	s.relocated(west, onEast)
}

func aRuleMustBeHandedOver(s *scene) {
	rule := s.newRule()
	rule.Spec.SchedulerName = ""
	s.create(s.Source(), rule, s.NewDRPC())
	s.resumes(dr.ReasonPlacementNotHandedOver, "schedulerName", func() {
		s.edit(lab.Hub, rule, func() { rule.Spec.SchedulerName = "ramen" })
	})
}

func aPlacementMustBeHandedOver(s *scene) {
	placement := s.newPlacement()
	placement.Annotations = nil
	s.create(s.Source(), placement, s.NewDRPC())
	s.resumes(dr.ReasonPlacementNotHandedOver, clusterv1beta1.PlacementDisableAnnotation, func() {
		s.edit(lab.Hub, placement, func() { placement.Annotations = s.NewPlacement().GetAnnotations() })
	})
}

func protectsAnApplicationWhereItRuns(s *scene) {
	rule := s.newRule()
	s.create(s.Source(), rule)
	rule.Status.Decisions = []rulev1.Decision{{ClusterName: west, ClusterNamespace: west}}
	s.must(s.Hub.Status().Update(s.ctx, rule))
	earlier := s.writes(west)

	s.create(s.NewDRPC()) // which prefers east
	s.await(app.Settled(dr.PhaseDeployed), protects(s.PVC()))
	s.undisturbed(earlier)
	s.Expect(s.pods(east)).To(BeEmpty())
}

// GitOps prunes the PVC when the decision goes, and that is no request to delete its data.
func aLostDecisionLosesNoData(s *scene) {
	earlier := s.start()
	rule := s.newRule()
	s.must(s.Hub.Delete(s.ctx, rule))
	s.must(s.AwaitNoPods(s.ctx, east))
	s.gone(east, &corev1.PersistentVolumeClaimList{}, s.Namespace, s.PVC())
	s.must(s.Hub.Create(s.ctx, s.newRule()))
	s.await(app.Settled(dr.PhaseDeployed))
	s.lostNothing(east, earlier)
}

func onlyTheNewcomerIsRefused(s *scene) {
	earlier := s.start()
	pvc := s.claim(s.PVC())
	s.edit(east, pvc, func() { pvc.Labels["tier"] = "gold" })

	samePlacement := s.sibling("a-same-placement")
	drpc := samePlacement.NewDRPC()
	drpc.Spec.PlacementRef.Name, drpc.Spec.PreferredCluster = s.Name, west
	samePlacement.create(drpc)
	samePlacement.refused(dr.ReasonPlacementInUse, s.Name)

	sameSelector := s.sibling("a-same-selector")
	drpc = sameSelector.NewDRPC()
	drpc.Spec.PVCSelector.MatchLabels = s.Labels()
	sameSelector.create(sameSelector.NewPlacement(), drpc)
	sameSelector.refused(dr.ReasonPVCConflict, s.Name)

	samePVC := s.sibling("a-same-pvc")
	drpc = samePVC.NewDRPC()
	drpc.Spec.PVCSelector.MatchLabels = map[string]string{"tier": "gold"}
	samePVC.create(samePVC.NewPlacement(), drpc)
	samePVC.warned(samePVC.Name, string(dr.ReasonPVCConflict))
	samePVC.await(app.IsFalse(dr.ConditionProtected))

	s.safeRecords(east, dr.PhaseDeployed)
	for _, newcomer := range []*scene{samePlacement, sameSelector, samePVC} {
		newcomer.unprotect()
	}
	s.undisturbed(earlier)
	s.relocate(west)
}
