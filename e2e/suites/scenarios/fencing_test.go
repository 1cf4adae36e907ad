package scenarios

import (
	"net/http"
	"os"
	"strings"
	"time"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
)

func syncedAfter(moment time.Time) func(*dr.VolumeReplicationGroup) bool {
	return func(group *dr.VolumeReplicationGroup) bool {
		return group.Status.LastGroupSync != nil && group.Status.LastGroupSync.CaptureTime.After(moment)
	}
}

// fencesItself waits until east has stopped its copy, without the hub.
func (s *scene) fencesItself() {
	s.t.Helper()
	s.awaitGroup(east, func(group *dr.VolumeReplicationGroup) bool {
		return group.Status.Outcome.Reason == dr.ReasonSuperseded && group.Status.Superseded.Cluster == west
	})
	s.must(s.AwaitNoPods(s.ctx, east))
}

// The store refuses to list epochs at first, so that east runs on unaware.
func supersededWritesAreNeverRestored(s *scene) {
	st, proxy := s.newStore(s.Lab.Store(west), "blind"), s3proxy.ForTest(s.t, s.Lab.Store(west))
	bucket := st.backupBucket()
	bucket.Spec.Endpoint = proxy.Endpoint()
	s.create(st.secret(), bucket, s.ownPolicy(st.bucket, st.bucket))
	safe := s.start()
	proxy.Set(s3proxy.Failing().Only(func(r *http.Request) bool {
		prefix, byDirectory := r.URL.Query().Get("prefix"), r.URL.Query().Get("delimiter") != ""
		return strings.Contains(prefix, "/epochs/") || (byDirectory && strings.Contains(prefix, "/points/"))
	}))
	var onWest app.Records
	s.during(func() {
		onWest = s.failOver(west, safe)
		s.must(os.WriteFile(s.fileOn(east, "superseded"), nil, 0o600))
		s.addClaim(east, "stray")
		added := time.Now()
		s.awaitGroup(east, func(group *dr.VolumeReplicationGroup) bool {
			// Mirrors with two primaries don't sync, so only the mover goes on making points.
			return len(group.Status.ProtectedPVCs) == 2 && (s.byStorage || syncedAfter(added)(group))
		})
		s.Expect(s.writes(east).From(west)).To(BeEmpty())
		s.stays(app.Is(dr.PhaseFailedOver), app.IsFalse(dr.ConditionPeerReady))
		proxy.Heal()
		s.fencesItself()
	})
	s.await(app.Settled(dr.PhaseFailedOver), protects(s.PVC()))
	s.undisturbed(onWest)
	s.Expect(s.failOver(east, s.safeRecords(west, dr.PhaseFailedOver)).Runs()).To(HaveLen(3))
	s.Expect(s.fileOn(east, "superseded")).NotTo(BeAnExistingFile())
}

func aSupersededPrimaryStopsItself(s *scene) {
	s.WithoutGitOps()
	safe := s.start()
	old := s.await().Status.Protection.Live.Epoch
	newestOfEast := func() (newest string) {
		for _, key := range s.labStore(west).records(s) {
			if strings.Contains(key, old.ID) {
				newest = key
			}
		}
		return newest
	}
	var onWest app.Records
	s.during(func() {
		onWest = s.failOver(west, safe)
		s.fencesItself()
		last := newestOfEast()
		s.Expect(last).NotTo(BeEmpty())
		s.await(app.Is(dr.PhaseFailedOver))
		s.Consistently(newestOfEast, 2*s.interval.Duration()).Should(Equal(last))
		s.Expect(s.pods(east)).To(BeEmpty())
	})
	s.await(app.Settled(dr.PhaseFailedOver))
	s.undisturbed(onWest)
	s.relocate(east)
}

func aPrimaryThatOnlyLostTheHubRunsOn(s *scene) {
	s.WithoutGitOps()
	earlier := s.start()
	s.during(func() {
		for range 2 {
			s.awaitGroup(east, syncedAfter(time.Now()))
		}
		s.undisturbed(earlier)
	})
	s.safeRecords(east, dr.PhaseDeployed)
	s.undisturbed(earlier)
}
