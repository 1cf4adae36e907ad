package backups

import (
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/watch"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
)

// stuckUpload starts a backup whose mover hangs while the application is frozen, as it is on storage without snapshots.
func (s *scene) stuckUpload(st store, j journal) *lifeboatv1.Backup {
	s.t.Helper()
	struck := st.stallBulk()
	b := s.startBackup("stuck", hooked(j.freeze("true")))
	s.Eventually(struck).Should(BeClosed(), func() string { _ = s.read(hub, b); return show(b.Status) })
	s.awaitMovers(1)
	s.Expect(j.said()).To(HaveExactElements("freeze"))
	return b
}

func cancellingStopsTheMover(s *scene) {
	st, j := s.ownStore(), s.journal()
	s.stock("late")
	s.note(east, "note", "for the next backup")
	b := s.stuckUpload(st, j)
	next := s.startBackup("next", func(b *lifeboatv1.Backup) { b.Spec.IncludedKinds = []string{"ConfigMap"} })
	s.awaitBackup(next, "the wait", func(status lifeboatv1.BackupStatus) bool { return status.WaitingFor != "" })

	s.patch(hub, b, `{"spec":{"cancel":true}}`)
	s.backupEnds(b, lifeboatv1.PhaseCancelled)
	s.Expect(j.said()).To(HaveExactElements("freeze", "thaw"))
	s.awaitMovers(0)
	s.backupEnds(next, completed)
	s.tryRestore(b, west, failed, invalid)
}

func aKilledUploadEndsOnce(s *scene) {
	st, j := s.ownStore(), s.journal()
	want := s.stock("late")
	b := s.stuckUpload(st, j)
	changes, err := s.Hub.Watch(s.ctx, &lifeboatv1.BackupList{}, app.Named(b.Namespace, b.Name))
	s.must(err)
	defer changes.Stop()

	s.must(s.During(st.Heal))
	end := s.backupEnds(b, completed, failed).Status.Phase
	// The new agent may start over, but only after it has run the hook that the old one owed.
	s.Expect(strings.Join(j.said(), " ")).To(MatchRegexp(`^freeze thaw( freeze thaw)?$`))
	s.awaitMovers(0)
	// Whatever the dead upload left in the bucket harms no later backup.
	good := s.backUp("afterwards")
	if end == completed {
		good = b
	}
	s.restore(good, west)
	s.holds(west, want)

	s.patch(hub, b, `{"spec":{"cancel":true}}`)
	s.remove(hub, b)
	var phases []lifeboatv1.Phase
	for change := range changes.ResultChan() {
		seen, _ := change.Object.(*lifeboatv1.Backup)
		if phases = append(phases, seen.Status.Phase); change.Type == watch.Deleted {
			break
		}
	}
	s.Expect(phases[slices.IndexFunc(phases, lifeboatv1.Phase.Final):]).To(HaveEach(end))
}

func thePostHookFollowsAFailure(s *scene) {
	st := s.ownStore()
	s.idle()
	fails := func(j journal, b *lifeboatv1.Backup, cause string) {
		s.t.Helper()
		s.Expect(s.backupEnds(b, failed).Status.Message).To(ContainSubstring(cause))
		s.Expect(j.said()).To(HaveExactElements("freeze", "thaw"))
	}

	j := s.journal()
	fails(j, s.startBackup("refusing-hook", hooked(j.freeze("echo no such table >&2; exit 3"))), "quiesce")

	j = s.journal()
	hanging := j.freeze("await nothing")
	hanging.Pre.Timeout = new(lifeboatv1.Duration("5s"))
	fails(j, s.startBackup("hanging-hook", hooked(hanging)), "5s")

	j = s.journal()
	b := s.startBackup("full-store", hooked(j.freeze("await release")))
	s.Eventually(j.said).Should(ContainElement("freeze"))
	st.Set(s3proxy.Full())
	j.give("release")
	fails(j, b, s.bucket)
}
