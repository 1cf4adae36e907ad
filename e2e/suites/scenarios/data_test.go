package scenarios

import (
	"fmt"
	"os"
	"path/filepath"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

func peerOf(site string) string {
	if site == east {
		return west
	}
	return east
}

// continues checks that the application runs on a site, on top of the earlier records.
func (s *scene) continues(site string, earlier app.Records) app.Records {
	s.t.Helper()
	records := s.writes(site)
	s.Expect(earlier).NotTo(BeEmpty())
	s.Expect(records.Extends(earlier)).To(BeTrue(), "%s has %v, which does not start with %v", site, records, earlier)
	s.Expect(s.decision()).To(ConsistOf(site))
	return records
}

// undisturbed checks that the pod which wrote the earlier records has written ever since.
func (s *scene) undisturbed(earlier app.Records) app.Records {
	s.t.Helper()
	site := earlier.Newest().Cluster
	records := s.continues(site, earlier)
	s.Expect(records.Runs()).To(HaveLen(len(earlier.Runs())), "the pod was replaced or stopped: %v", records)
	return records
}

// lostNothing checks that the pod which wrote the earlier records stopped, and that its very last record is on the site.
func (s *scene) lostNothing(site string, earlier app.Records) app.Records {
	s.t.Helper()
	records := s.continues(site, earlier)
	s.Expect(records.Runs()[len(earlier.Runs())-1].Last).To(BeTrue(), "the last writes are missing from %v", records)
	return records
}

// failOver moves the application, and checks that the records which were safe are there.
func (s *scene) failOver(to string, safe app.Records) app.Records {
	s.t.Helper()
	s.must(s.Failover(s.ctx, to))
	s.await(app.Is(dr.PhaseFailedOver), app.IsTrue(dr.ConditionAvailable))
	return s.continues(to, safe)
}

// relocate moves the application, and checks that it lost nothing.
func (s *scene) relocate(to string) app.Records {
	s.t.Helper()
	earlier := s.writes(peerOf(to))
	s.must(s.Relocate(s.ctx, to))
	return s.relocated(to, earlier)
}

func (s *scene) relocated(to string, earlier app.Records) app.Records {
	s.t.Helper()
	s.await(app.Is(dr.PhaseRelocated))
	s.Expect(s.pods(peerOf(to))).To(BeEmpty(), "two copies must never run")
	records := s.lostNothing(to, earlier)
	s.await(app.Settled(dr.PhaseRelocated))
	return records
}

// stallRelocation asks for a relocation to west, and holds it in its final sync.
func (s *scene) stallRelocation() (lift func()) {
	s.t.Helper()
	lift = s.stallSync(s, east)
	s.must(s.Relocate(s.ctx, west))
	s.must(s.AwaitNoPods(s.ctx, east))
	s.stays(app.Is(dr.PhaseRelocating), app.At(dr.ProgressionRunningFinalSync, dr.ProgressionEnsuringSecondary))
	s.Expect(s.decision()).To(BeEmpty())
	return lift
}

func (s *scene) pods(site string) []corev1.Pod {
	s.t.Helper()
	var pods corev1.PodList
	s.must(s.Client(site).List(s.ctx, &pods, client.InNamespace(s.Namespace), client.MatchingLabels(s.Labels())))
	return pods.Items
}

func (s *scene) claim(name string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: name}}
}

// addClaim gives the application another PVC, outside GitOps, and returns the path of the one file on it.
func (s *scene) addClaim(site, name string, changes ...func(*corev1.PersistentVolumeClaimSpec)) string {
	s.t.Helper()
	pvc := s.claim(name)
	pvc.Labels, pvc.Spec = s.Labels(), corev1.PersistentVolumeClaimSpec{
		StorageClassName: &s.StorageClass,
		AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}
	for _, change := range changes {
		change(&pvc.Spec)
	}
	s.must(s.Client(site).Create(s.ctx, pvc))
	var list corev1.PersistentVolumeClaimList
	s.until("the binding", site, &list, func() bool {
		return len(list.Items) == 1 && list.Items[0].Status.Phase == corev1.ClaimBound
	}, app.Named(s.Namespace, name))
	path := filepath.Join(s.volume(site, name), name)
	s.must(os.WriteFile(path, []byte(name), 0o600))
	return path
}

// protects holds when just these PVCs are protected.
func protects(pvcs ...string) app.Goal {
	return app.Goal{Name: fmt.Sprint("the PVCs ", pvcs), Holds: func(status *dr.DRPlacementControlStatus) bool {
		return sets.New(status.ResourceConditions.ResourceMeta.ProtectedPVCs...).Equal(sets.New(pvcs...))
	}}
}

// awaitGroup waits until a site's own report is as wanted, whether or not the hub hears it.
func (s *scene) awaitGroup(site string, wanted func(*dr.VolumeReplicationGroup) bool) {
	s.t.Helper()
	var list dr.VolumeReplicationGroupList
	s.until("the report", site, &list, func() bool { return len(list.Items) == 1 && wanted(&list.Items[0]) }, app.Named(s.Group().Namespace, s.Name))
}

func done(step dr.Step) func(*dr.VolumeReplicationGroup) bool {
	return func(group *dr.VolumeReplicationGroup) bool {
		return group.Status.Outcome.Step == step && group.Status.Outcome.Result == dr.Done
	}
}

func ordered(step dr.Step) func(*dr.VolumeReplicationGroup) bool {
	return func(group *dr.VolumeReplicationGroup) bool { return group.Status.Outcome.Step == step }
}
