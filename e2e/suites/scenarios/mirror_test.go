package scenarios

import (
	"os"
	"path/filepath"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/storage"
)

func aHalfCopiedMirrorIsNeverPromoted(s *scene) {
	safe := s.start()
	lift := s.stallResync(s, east)
	s.failOver(west, safe)
	s.failsOverOnlyOnceResynced(east, lift)
	s.relocate(west)
}

// The primary never stops, so it goes on reporting the last sync from before the target was promoted.
func aSyncFromBeforeAResyncProvesNothing(s *scene) {
	s.start()
	lift := s.stallResync(s, west)
	fixView := s.breakView(west)
	s.must(s.Failover(s.ctx, west))
	s.awaitGroup(west, done(dr.StepPromote))
	s.must(s.Withdraw(s.ctx))
	s.await(app.Is(dr.PhaseDeployed), app.IsTrue(dr.ConditionAvailable))
	fixView()
	s.failsOverOnlyOnceResynced(west, lift)
}

// failsOverOnlyOnceResynced asks for a failover to a site whose resync is held, with a status like a healthy secondary's.
func (s *scene) failsOverOnlyOnceResynced(site string, finishResync func()) {
	s.t.Helper()
	s.awaitReplication(site, func(vr *replicationv1.VolumeReplication) bool {
		return meta.IsStatusConditionTrue(vr.Status.Conditions, replicationv1.ConditionResyncing)
	})
	s.stays(app.IsFalse(dr.ConditionPeerReady, dr.ReasonVolumeNotWhole), app.At(dr.ProgressionCleaningUp))
	running := s.writes(peerOf(site))
	s.must(s.Failover(s.ctx, site))
	s.refused(dr.ReasonVolumeNotWhole, "half-copied")
	s.stays(app.Is(dr.PhaseWaitForUser))
	running = s.undisturbed(running)

	finishResync()
	s.await(app.Settled(dr.PhaseFailedOver))
	s.continues(site, running)
}

func aVolumeThatThePrimaryLacksIsKept(s *scene) {
	safe := s.start()
	lift := s.stallSync(s, east)
	file := s.addClaim(east, extra)
	s.await(protects(s.PVC(), extra))
	s.failOver(west, safe)
	lift()
	s.await(app.Settled(dr.PhaseFailedOver), protects(s.PVC()))
	s.Expect(os.ReadFile(file)).To(BeEquivalentTo(extra))
}

// Each site has a second storage cluster under the same driver, and the two do not mirror to each other.
func aClassWithoutACounterpartLeavesItToTheMover(s *scene) {
	for _, site := range []string{east, west} {
		class := storage.LabelledReplicationClass(site+"-alone", string(s.interval))
		class.Name, class.Labels[storage.ReplicationIDLabel] = "a-"+s.Namespace, site
		s.createOn(site, storage.MirroredClass(s.Namespace, site+"-alone"), class)
	}
	s.start()
	s.addClaim(east, extra, func(spec *corev1.PersistentVolumeClaimSpec) { spec.StorageClassName = &s.Namespace })
	s.await(protects(s.PVC(), extra))
	s.relocate(west)
	s.Expect(os.ReadFile(filepath.Join(s.volume(west, extra), extra))).To(BeEquivalentTo(extra))
	s.awaitGroup(west, func(group *dr.VolumeReplicationGroup) bool {
		methods := map[string]dr.Method{}
		for _, pvc := range group.Status.ProtectedPVCs {
			methods[pvc.Name] = pvc.Method
		}
		return methods[s.PVC()] == dr.MethodStorage && methods[extra] == dr.MethodMover
	})
}

func aLostCounterpartIsAFault(s *scene) {
	s.StorageClass = s.Namespace
	for _, site := range []string{east, west} {
		s.createOn(site, storage.MirroredClass(s.StorageClass, site))
	}
	earlier := s.start()
	s.must(s.Client(west).Delete(s.ctx, storage.MirroredClass(s.StorageClass, west)))
	s.await(app.IsFalse(dr.ConditionProtected, dr.ReasonNoPeerClass), app.IsFalse(dr.ConditionPeerReady, dr.ReasonNoPeerClass))
	s.must(s.Relocate(s.ctx, west))
	s.refused(dr.ReasonNoPeerClass, s.StorageClass)
	s.undisturbed(earlier)

	s.createOn(west, storage.MirroredClass(s.StorageClass, west))
	s.relocated(west, earlier)
}

// createOn makes cluster-scoped objects on a site that go with the scenario.
func (s *scene) createOn(site string, objects ...client.Object) {
	s.t.Helper()
	for _, object := range objects {
		s.must(s.Client(site).Create(s.ctx, object))
		s.t.Cleanup(func() { s.must(client.IgnoreNotFound(s.Client(site).Delete(s.ctx, object))) })
	}
}
