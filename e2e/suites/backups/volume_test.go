package backups

import (
	"os"
	"path/filepath"
	"syscall"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/needs"
)

func (s *scene) scale(site, statefulSet string, replicas int) {
	s.t.Helper()
	s.patch(site, &appsv1.StatefulSet{ObjectMeta: s.meta(statefulSet)}, `{"spec":{"replicas":%d}}`, replicas)
}

// loseVolume leaves east's shelf with no pod and no PVC.
func (s *scene) loseVolume() {
	s.t.Helper()
	s.scale(east, "shelf", 0)
	s.remove(east, &corev1.PersistentVolumeClaim{ObjectMeta: s.meta(shelfPVC)})
}

func aDeletedPVCGetsItsDataBack(s *scene) {
	want := s.stock("late")
	b := s.backUp("nightly")
	s.loseVolume()
	s.restore(b, east)
	s.scale(east, "shelf", 1)
	s.holds(east, want)
}

func aBlankPVCIsNotCalledRestored(s *scene) {
	s.stock("standard")
	b := s.backUp("nightly")
	s.loseVolume()
	s.scale(east, "shelf", 1)
	s.awaitPod(east, shelfPod)
	s.must(os.WriteFile(filepath.Join(s.volume(east), "new"), []byte("written since"), 0o644))
	since := s.files(east)

	s.Expect(complaints(s.tryRestore(b, east, partial, failed))).To(ContainSubstring(shelfPVC))
	s.Expect(s.files(east)).To(Equal(since))
}

// nothingRuns checks that a site has neither the shelf nor its pod.
func (s *scene) nothingRuns(site string) {
	s.t.Helper()
	s.Expect(s.read(site, &appsv1.StatefulSet{ObjectMeta: s.meta("shelf")})).To(Satisfy(apierrors.IsNotFound))
	s.Expect(s.read(site, &corev1.Pod{ObjectMeta: s.meta(shelfPod)})).To(Satisfy(apierrors.IsNotFound))
}

func nothingStartsWithoutTheBucket(s *scene) {
	st := s.ownStore()
	want := s.stock("standard")
	b := s.backUp("nightly")
	st.Set(s3proxy.Down())
	s.Expect(s.tryRestore(b, west, failed).Message).To(ContainSubstring(s.bucket))
	s.nothingRuns(west)

	st.Heal()
	s.restore(b, west)
	s.holds(west, want)
}

func nothingStartsOnDamagedData(s *scene) {
	st := s.ownStore()
	want := s.stock("standard")
	b := s.backUp("nightly")
	flip := func() {
		for key, data := range s.contents() {
			if len(data) > bulk/4 {
				data[len(data)/2] ^= 1
				st.put(key, data)
			}
		}
	}
	flip()
	s.Expect(complaints(s.tryRestore(b, west, failed, partial))).To(ContainSubstring(shelfPVC))
	s.nothingRuns(west)

	// What the first restore left must not pass for a volume that exists.
	flip()
	s.restore(b, west)
	s.holds(west, want)
}

func ownersComeBackOrAreNamed(s *scene) {
	needs.Root(s.t, "give a file to another owner")
	const stranger = 4242
	want := s.stock("standard")
	s.must(os.Chown(filepath.Join(s.volume(east), "label"), stranger, stranger))
	s.Expect(complaints(s.restore(s.backUp("as-root", byAdmin), west))).NotTo(ContainSubstring("could not set"))
	var label syscall.Stat_t
	s.must(syscall.Stat(filepath.Join(s.volume(west), "label"), &label))
	s.Expect(label.Uid).To(BeEquivalentTo(stranger))

	// A workload that can't give files away gets a mover that can't either.
	s.kubectl(east, "patch", "statefulset", "shelf", "--patch", `{"spec":{"template":{"spec":{"securityContext":{"runAsUser":1001}}}}}`)
	s.kubectl(east, "rollout", "status", "statefulset", "shelf")
	b := s.backUp("as-user", byAdmin)
	s.loseVolume()
	s.Expect(complaints(s.tryRestore(b, east, partial))).To(MatchRegexp(`could not set the owner.*"label"`))
	s.Expect(s.files(east)).To(Equal(want))
}
