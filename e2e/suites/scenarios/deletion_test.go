package scenarios

import (
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func deletionLeavesTheApplication(s *scene) {
	earlier := s.start()
	before, after := s.claim(s.PVC()), s.claim(s.PVC())
	s.get(east, before)
	s.unprotect()
	s.leftNothing(east, west)
	s.undisturbed(earlier)
	s.get(east, after)
	s.Expect(after.UID).To(Equal(before.UID))
	s.Expect(after.DeletionTimestamp).To(BeNil())
	s.Expect(after.Finalizers).To(ConsistOf("kubernetes.io/pvc-protection"))
}

// leftNothing checks that no work or view of the application is left for any site, and no group on those that live.
func (s *scene) leftNothing(alive ...string) {
	s.t.Helper()
	for _, site := range []string{east, west} {
		s.Eventually(s.works).WithArguments(site).Should(BeEmpty())
		s.Eventually(s.views).WithArguments(site).Should(BeEmpty())
	}
	for _, site := range alive {
		s.gone(site, &dr.VolumeReplicationGroupList{}, s.Namespace, s.Name)
	}
}

func theNamespaceCanBeDeletedAfterwards(s *scene) {
	earlier := s.start()
	s.unprotect()
	s.undisturbed(earlier)

	// The manifests go first, or GitOps would bring the application back.
	s.must(s.Hub.Delete(s.ctx, s.Source()))
	s.must(s.AwaitNoPods(s.ctx, east))
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}}
	clusters := []string{lab.Hub, east, west}
	for _, cluster := range clusters {
		s.must(client.IgnoreNotFound(s.Client(cluster).Delete(s.ctx, namespace)))
	}
	for _, cluster := range clusters {
		s.gone(cluster, &corev1.NamespaceList{}, "", s.Namespace)
	}
	s.Consistently(func(g Gomega) {
		for _, cluster := range clusters {
			g.Expect(s.Client(cluster).Get(s.ctx, client.ObjectKeyFromObject(namespace), namespace)).To(Satisfy(apierrors.IsNotFound))
		}
	}).Should(Succeed())
}

func protectingAgainTakesNoOldPoint(s *scene) {
	onWest := s.failOver(west, s.start())
	old := s.await(app.Settled(dr.PhaseFailedOver)).Status.Protection.Lineage
	s.unprotect()

	lift := s.stallSync(s, west)
	s.create(s.NewDRPC())
	s.Expect(s.await(app.Is(dr.PhaseDeployed), protects(s.PVC())).Status.Protection.Lineage).To(Equal(old))
	s.undisturbed(onWest)

	s.must(s.Failover(s.ctx, east))
	s.refused(dr.ReasonNoRecoveryPoint, east)
	s.must(s.Withdraw(s.ctx))
	lift()
	s.await(app.Settled(dr.PhaseDeployed))
	s.undisturbed(onWest)
	s.relocate(east)
}

func deletionWithdrawsAStalledRelocation(s *scene) {
	earlier := s.start()
	s.stallRelocation()
	s.unprotect()
	s.lostNothing(east, earlier)
	s.leftNothing(east, west)
	s.Expect(s.pods(west)).To(BeEmpty())
}

func deletionDuringAFailoverLeavesOneCopy(s *scene) {
	safe := s.start()
	lift := s.stallPromotion(s, west)
	s.must(s.Failover(s.ctx, west))
	s.awaitGroup(west, ordered(dr.StepPromote))
	s.must(s.Unprotect(s.ctx))
	s.await(app.Is(dr.PhaseDeleting))
	lift()
	s.must(s.AwaitUnprotected(s.ctx))

	decided := s.decision()
	s.Expect(decided).To(HaveLen(1))
	s.continues(decided[0], safe)
	s.must(s.AwaitNoPods(s.ctx, peerOf(decided[0])))
	s.leftNothing(east, west)
}

func actionsWorkWhileThePolicyIsBeingDeleted(s *scene) {
	s.outlivePolicy("lab.lifeboat.io/hold")
}

func actionsWorkWithoutThePolicy(s *scene) { s.outlivePolicy() }

// outlivePolicy deletes the application's policy, leaves it these finalizers, and goes on without it.
func (s *scene) outlivePolicy(finalizers ...string) {
	policy := s.ownPolicy(east, west)
	policy.Finalizers = finalizers
	s.create(policy)
	safe := s.start()
	s.must(s.Hub.Delete(s.ctx, policy))
	letGo := func() {
		s.must(client.IgnoreNotFound(s.Hub.Patch(s.ctx, policy, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
		s.gone(lab.Hub, &dr.DRPolicyList{}, "", policy.Name)
	}
	if len(finalizers) == 0 {
		letGo()
	}
	onWest := s.failOver(west, safe)
	s.unprotect()
	s.undisturbed(onWest)
	letGo()
}

func deletionEndsOnceTheSiteIsDeclaredLost(s *scene) {
	safe := s.start()
	var onWest app.Records
	s.during(func() {
		onWest = s.failOver(west, safe)
		s.must(s.Unprotect(s.ctx))
		s.stays(app.Is(dr.PhaseDeleting), says(dr.ConditionAvailable, "spec.lost"))
	})
	cluster := &dr.DRCluster{ObjectMeta: metav1.ObjectMeta{Name: east}}
	s.edit(lab.Hub, cluster, func() { cluster.Spec.Lost = true })
	s.must(s.AwaitUnprotected(s.ctx))
	s.leftNothing(west)
	s.undisturbed(onWest)
}
