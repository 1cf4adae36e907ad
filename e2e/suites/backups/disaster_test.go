package backups

import (
	"time"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

func backupsOutliveTheirCluster(s *scene) {
	st := s.newStore(s.Namespace, s.Namespace)
	st.object.Spec.Keeper = west
	st.attach()
	want := s.stock("standard")
	good := s.backUp("good", cleaning(lifeboatv1.CleanDelete))
	bad := s.backupEnds(s.startBackup("bad", cleaning(lifeboatv1.CleanOnFailure), hooked(s.journal().freeze("false"))), failed)
	s.Expect(s.keys(bad)).NotTo(BeEmpty())

	s.must(s.During(func() {
		s.remove(hub, bad)
		s.Expect(s.keys(bad)).To(BeEmpty())
		s.restore(good, west)
		s.holds(west, want)
		s.remove(hub, good)
		s.Expect(s.keys(good)).To(BeEmpty())
	}))
}

func aBackupFollowsItsApplication(s *scene) {
	a := s.New(s.Namespace)
	s.must(a.Deploy(s.ctx))
	safe, err := a.AwaitWrites(s.ctx, east)
	s.must(err)
	written := time.Now()
	follow := func(b *lifeboatv1.Backup) {
		b.Spec.Cluster, b.Spec.DRPCRef = "", &lifeboatv1.LocalReference{Name: a.Name}
	}
	s.Expect(s.backUp("before", follow).Status.Cluster).To(Equal(east))
	s.Expect(a.Await(s.ctx, app.Settled(dr.PhaseDeployed), app.SyncedAfter(written))).Error().NotTo(HaveOccurred())

	s.must(s.During(func() {
		s.must(a.Failover(s.ctx, west))
		moved, err := a.AwaitWrites(s.ctx, west)
		s.must(err)
		b := s.backUp("after", follow)
		s.Expect(b.Status.Cluster).To(Equal(west))

		// A copy beside the protected application has a volume of its own, and leaves the original's alone.
		copied := *a
		copied.Namespace += "-copy"
		beside := lifeboatv1.RestoreOptions{NamespaceMapping: map[string]string{a.Namespace: copied.Namespace}}
		s.restoreEnds(s.startRestore(s.backUp("after", importing(*b.Status.Stored), byAdmin), west, beside), completed)
		for _, each := range []*app.App{a, &copied} {
			records, err := each.AwaitWrites(s.ctx, west)
			s.must(err)
			s.Expect(records.Extends(safe) && records.Extends(moved)).To(BeTrue(), "%s has %s after %s", each.Namespace, records, moved)
		}
	}))
}
