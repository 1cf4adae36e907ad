package scenarios

import (
	"io/fs"
	"os"
	"time"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

// The application has no volume, so its only packs of data hold its objects.
func unchangedObjectsThatWereLostAreUploadedAgain(s *scene) {
	ofEast, ofWest := s.lastingStores()
	s.Objects = &dr.KubeObjectProtection{}
	s.note(east, "setting", "kept")
	s.protect()
	packsIn := func(st store) []string {
		packs, err := fs.Glob(os.DirFS(st.server.BucketDir(st.bucket)), "lifeboat/v1/"+s.Namespace+"/repos/*/p*")
		s.must(err)
		return packs
	}
	// The later points reuse the archive of the first.
	for range 3 {
		s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))
	}
	for _, st := range []store{ofEast, ofWest} {
		st.lose(s, packsIn(st)...)
	}
	s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))
	s.Expect(packsIn(ofWest)).NotTo(BeEmpty())
	s.must(s.Failover(s.ctx, west))
	s.await(app.Settled(dr.PhaseFailedOver))
	s.Expect(s.notes(west)).To(HaveKeyWithValue("setting", "kept"))
}
