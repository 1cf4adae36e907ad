package scenarios

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/postgres"
)

// database is a protected PostgreSQL under a load that follows it from site to site.
type database struct {
	*scene
	db   *postgres.Database
	load *postgres.Load
}

func (s *scene) startDatabase() database {
	s.t.Helper()
	db, err := postgres.New(s.Lab.Root(), s.Name)
	s.must(err)
	d := database{scene: s, db: db}
	s.WithoutGitOps()
	s.install(east, db.Manifests())
	d.load = postgres.StartLoad(s.t.Context(), d.on(east), d.on(west))
	d.commitsOn(east)
	s.protect()
	s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))
	return d
}

func (d database) on(site string) postgres.Member {
	return d.db.Member(site, d.Namespace, postgres.Primary)
}

// commitsOn waits until a site's server has taken some rows.
func (d database) commitsOn(site string) {
	d.t.Helper()
	d.Eventually(func() int {
		return len(slices.DeleteFunc(d.load.Commits(), func(c postgres.Commit) bool { return c.Member != d.on(site) }))
	}).Should(BeNumerically(">=", 20))
}

func (d database) holds(site string, commits postgres.Commits) {
	d.t.Helper()
	d.Expect(commits).NotTo(BeEmpty())
	d.Expect(d.on(site).Ledger(d.ctx)).To(WithTransform(commits.Lost, BeEmpty()))
}

func aDatabaseRelocatesWithEveryRow(s *scene) {
	d := s.startDatabase()
	s.must(s.Relocate(s.ctx, west))
	s.await(app.Is(dr.PhaseRelocated))
	d.commitsOn(west)
	commits := d.load.Stop()
	d.holds(west, commits)
	s.Expect(slices.CompactFunc(commits, func(a, b postgres.Commit) bool { return a.Member == b.Member })).To(HaveLen(2), "both servers took rows at once")
	s.await(app.Settled(dr.PhaseRelocated))
}

func aDatabaseFailsOverWithEverySyncedRow(s *scene) {
	d := s.startDatabase()
	s.during(func() {
		synced := s.await().Status.LastGroupSyncTime.Time
		s.must(s.Failover(s.ctx, west))
		s.await(app.Is(dr.PhaseFailedOver))
		d.commitsOn(west)
		d.holds(west, d.load.Stop().Before(synced))
	})
	s.await(app.Settled(dr.PhaseFailedOver))
}
