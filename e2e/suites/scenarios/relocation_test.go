package scenarios

import (
	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/storage"
)

func relocationWaitsForTheResync(s *scene) {
	safe := s.start()
	lift := s.stallResync(s, east)
	onWest := s.failOver(west, safe)
	s.must(s.AwaitNoPods(s.ctx, east))

	s.must(s.Relocate(s.ctx, east))
	s.stays(app.Is(dr.PhaseRelocating), app.IsFalse(dr.ConditionAvailable))
	s.Expect(s.pods(east)).To(BeEmpty())
	lift()
	s.relocated(east, onWest)
}

func relocationOutlivesADeletedPVC(s *scene) {
	earlier := s.start()
	s.must(s.Relocate(s.ctx, west))
	s.must(s.Client(east).Delete(s.ctx, s.claim(s.PVC())))
	s.relocated(west, earlier)
}

func aStatefulSetRelocatesAndReturns(s *scene) {
	s.StatefulSet = true
	s.start()
	s.relocate(west)
	s.Expect(s.relocate(east).Runs()).To(HaveLen(3))
}

func aStalledRelocationCanBeWithdrawn(s *scene) {
	earlier := s.start()
	lift := s.stallRelocation()
	s.must(s.Withdraw(s.ctx))
	s.await(app.Is(dr.PhaseDeployed), app.IsTrue(dr.ConditionAvailable))
	back := s.lostNothing(east, earlier)
	s.Expect(back.From(west)).To(BeEmpty())

	lift()
	s.failOver(west, s.safeRecords(east, dr.PhaseDeployed))
}

// The stale conditions of a primary read just like those of a secondary that has caught up.
func aStaleVolumeStatusProvesNothing(s *scene) {
	earlier := s.start()
	lift := annotated(storage.FreezeStatus)(s, east)
	s.must(s.Relocate(s.ctx, west))
	s.awaitReplication(east, func(vr *replicationv1.VolumeReplication) bool {
		return vr.Spec.ReplicationState == replicationv1.Secondary && vr.Status.ObservedGeneration < vr.Generation
	})
	s.stays(app.Is(dr.PhaseRelocating), reached(dr.StageDraining))
	s.Expect(s.decision()).To(BeEmpty())
	lift()
	s.relocated(west, earlier)
}

func reached(stage dr.Stage) app.Goal {
	return app.Goal{Name: "stage " + string(stage), Holds: func(status *dr.DRPlacementControlStatus) bool {
		return status.Protection != nil && status.Protection.Pending != nil && status.Protection.Pending.Stage == stage
	}}
}

func failbackNeedsAnotherCluster(s *scene) {
	onWest := s.failOver(west, s.start())
	s.must(s.Edit(s.ctx, func(spec *dr.DRPlacementControlSpec) { spec.Action, spec.PreferredCluster = dr.ActionFailback, west }))
	s.refused(dr.ReasonFailbackRefused, "preferredCluster")
	s.undisturbed(onWest)

	s.must(s.Edit(s.ctx, func(spec *dr.DRPlacementControlSpec) { spec.PreferredCluster = east }))
	s.relocated(east, onWest)
	s.Expect(s.await().Status.LastKnownDRState).To(Equal(dr.StateFailedBack))
}

func askingForWhereItIsChangesNothing(s *scene) {
	earlier := s.start()
	live := s.await().Status.Protection.Live
	s.must(s.Failover(s.ctx, east))
	s.await(app.Settled(dr.PhaseFailedOver))
	s.must(s.Relocate(s.ctx, east))
	s.Expect(s.await(app.Settled(dr.PhaseRelocated)).Status.Protection.Live).To(Equal(live))
	s.undisturbed(earlier)
}

func relocationWaitsForASilentTarget(s *scene) {
	s.Preferred = west
	earlier := s.start()
	s.during(func() {
		s.must(s.Relocate(s.ctx, east))
		s.stays(app.Is(dr.PhaseRelocating), app.At(dr.ProgressionCheckingClusters))
		s.undisturbed(earlier)
	})
	s.relocated(east, earlier)
}

func aRelocationTurnsBackFromADeadTarget(s *scene) {
	s.Preferred = west
	earlier := s.start()
	lift := s.stallPromotion(s, east)
	s.must(s.Relocate(s.ctx, east))
	s.awaitGroup(east, ordered(dr.StepPromote))
	var back app.Records
	s.during(func() {
		s.must(s.Relocate(s.ctx, west))
		s.await(app.Is(dr.PhaseRelocated), app.IsTrue(dr.ConditionAvailable))
		back = s.lostNothing(west, earlier)
	})
	lift()
	s.await(app.Settled(dr.PhaseRelocated))
	s.undisturbed(back)
	s.relocate(east)
}
