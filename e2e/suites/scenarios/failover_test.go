package scenarios

import (
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

func aRuleFailsOverAndReturns(s *scene) {
	safe := s.start()
	var onWest app.Records
	s.during(func() {
		onWest = s.failOver(west, safe)
		s.await(app.At(dr.ProgressionCleaningUp), app.IsFalse(dr.ConditionPeerReady))
	})
	s.await(app.Settled(dr.PhaseFailedOver))
	s.gone(east, &corev1.PersistentVolumeClaimList{}, s.Namespace, s.PVC())
	s.undisturbed(onWest)
	s.Expect(s.relocate(east).Runs()).To(HaveLen(3), "nothing that east wrote after the failover may count")
}

func aPlacementFailsOverAndReturns(s *scene) {
	s.Placement = app.Placement
	aRuleFailsOverAndReturns(s)
}

func anApplicationRestartsWithItsSite(s *scene) {
	safe := s.start()
	dir := s.volume(east, s.PVC())
	s.during(func() {
		s.await(app.Is(dr.PhaseDeployed), app.IsFalse(dr.ConditionProtected))
		last, err := app.ReadRecords(dir)
		s.must(err)
		s.Consistently(app.ReadRecords).WithArguments(dir).Should(HaveLen(len(last)), "the pod must die with its site")
		s.Expect(s.decision()).To(ConsistOf(east), "only a person starts a failover")
	})
	s.continues(east, safe)
	s.failOver(west, s.safeRecords(east, dr.PhaseDeployed))
}

func failoverFromALiveSiteDeletesNoVolume(s *scene) {
	safe := s.start()
	pvc := s.claim(s.PVC())
	s.get(east, pvc)
	dir := s.volume(east, s.PVC())

	onWest := s.failOver(west, safe)
	s.await(app.Settled(dr.PhaseFailedOver))
	s.gone(east, &corev1.PersistentVolumeClaimList{}, s.Namespace, s.PVC())
	s.Consistently(func() string { return dir }).Should(BeADirectory())
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: pvc.Spec.VolumeName}}
	s.get(east, pv)
	s.Expect(pv.Spec.PersistentVolumeReclaimPolicy).To(Equal(corev1.PersistentVolumeReclaimRetain))
	s.undisturbed(onWest)
}

func failoverBeforeTheFirstSyncIsRefused(s *scene) {
	lift := s.stallSync(s, east)
	s.deploy()
	earlier := s.writes(east)
	s.await(app.Is(dr.PhaseDeployed), protects(s.PVC()), app.IsFalse(dr.ConditionPeerReady))

	s.must(s.Failover(s.ctx, west))
	s.refused(dr.ReasonNoRecoveryPoint, west)
	s.stays(app.Is(dr.PhaseWaitForUser))
	s.undisturbed(earlier)
	s.Expect(s.pods(west)).To(BeEmpty())

	s.must(s.Withdraw(s.ctx))
	lift()
	s.await(app.Settled(dr.PhaseDeployed))
	s.undisturbed(earlier)
}

func aNewActionClaimsNoOldSuccess(s *scene) {
	s.failOver(west, s.start())
	safe := s.safeRecords(west, dr.PhaseFailedOver)
	before := s.await()
	watch, err := s.Hub.Watch(s.ctx, &dr.DRPlacementControlList{}, app.Named(s.Namespace, s.Name),
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: before.ResourceVersion}})
	s.must(err)
	defer watch.Stop()

	s.failOver(east, safe)
	for event := range watch.ResultChan() {
		drpc, ok := event.Object.(*dr.DRPlacementControl)
		if !ok || drpc.Status.ObservedGeneration == before.Generation {
			continue
		}
		s.Expect(drpc.Status.Phase).To(Equal(dr.PhaseFailingOver))
		s.Expect(drpc.Status.Progression).NotTo(Equal(dr.ProgressionCompleted))
		s.Expect(drpc.Status.ActionDuration).To(BeNil())
		s.Expect(meta.IsStatusConditionFalse(drpc.Status.Conditions, dr.ConditionAvailable)).To(BeTrue())
		s.Expect(meta.IsStatusConditionFalse(drpc.Status.Conditions, dr.ConditionPeerReady)).To(BeTrue())
		return
	}
	s.t.Fatal("the watch ended before a status of the new generation")
}

func failoverDoesNotWaitForAHangingSite(s *scene) {
	safe := s.start()
	var onWest app.Records
	s.during(func() {
		onWest = s.failOver(west, safe)
		s.stays(app.Is(dr.PhaseFailedOver), app.IsFalse(dr.ConditionProtected), app.IsFalse(dr.ConditionPeerReady))
	})
	newest := s.await(app.Settled(dr.PhaseFailedOver), app.SyncedAfter(time.Now())).Status.Protection.Live.Epoch
	s.Expect(s.labStore(east).records(s)).To(ContainElement(ContainSubstring(newest.ID)), "east's store must catch up")
	s.undisturbed(onWest)
}

// The target promotes its volumes, and dies before the hub hears of it.
func aFailoverTurnsBackFromADeadTarget(s *scene) {
	s.Preferred = west
	earlier := s.start()
	lift := s.breakView(east)
	s.must(s.Failover(s.ctx, east))
	s.awaitGroup(east, done(dr.StepPromote))
	s.during(func() {
		s.must(s.Failover(s.ctx, west))
		s.await(app.Is(dr.PhaseFailedOver), app.IsTrue(dr.ConditionAvailable))
		s.undisturbed(earlier)
		lift()
	})
	s.await(app.Settled(dr.PhaseFailedOver))
	s.undisturbed(earlier)
	s.Expect(s.relocate(east).Runs()).To(HaveLen(2))
}
