package backups

import (
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/s3proxy"
)

func aBackupRunsAfterTwentyHaveFailed(s *scene) {
	st := s.ownStore()
	// Backups of one namespace would take turns to wait for the store.
	var tenants []*scene
	for i := range 10 {
		tenants = append(tenants, s.in(fmt.Sprint(s.Namespace, "-", i)))
	}
	st.Set(s3proxy.Down())
	var doomed []*lifeboatv1.Backup
	for i := range 20 {
		doomed = append(doomed, tenants[i%len(tenants)].startBackup(fmt.Sprint("doomed-", i)))
	}
	for _, b := range doomed {
		s.Expect(s.backupEnds(b, failed).Status.Message).To(ContainSubstring(s.bucket))
	}
	st.Heal()
	last := tenants[0]
	last.note(east, "news", "the store is back")
	last.restore(last.backUp("afterwards"), west)
	s.Expect(last.noted(west, "news")).To(Equal("the store is back"))
}

func backupsRunInTheOrderOfTheirCreation(s *scene) {
	s.idle()
	j, order := s.journal(), []string{"z", "m", "a"}
	var made []*lifeboatv1.Backup
	s.must(s.During(func() {
		for _, name := range order {
			b := s.startBackup(name, hooked(lifeboatv1.Hook{Name: "turn", Pre: j.run("say " + name)}))
			made = append(made, b)
			time.Sleep(time.Until(b.CreationTimestamp.Add(time.Second))) // creation times count whole seconds
		}
	}))
	for _, b := range made {
		s.backupEnds(b, completed)
	}
	s.Expect(j.said()).To(Equal(order))
}

func aBlockedScheduleSkipsItsTicks(s *scene) {
	s.idle()
	j := s.journal()
	s.startBackup("blocker", hooked(j.freeze("await release")))
	s.Eventually(j.said).Should(ContainElement("freeze"))

	schedule := s.schedule(nil)
	var schedules lifeboatv1.BackupScheduleList
	s.until("ten ticks", hub, &schedules, func() bool { return len(schedules.Items) == 1 && schedules.Items[0].Status.Skipped >= 9 })
	waiting := s.backups(client.InNamespace(s.Namespace), client.MatchingLabels{lifeboatv1.LabelSchedule: schedule.Name})
	s.Expect(waiting).To(HaveLen(1))
	s.Expect(waiting[0].Status).To(And(
		HaveField("Phase", lifeboatv1.PhaseQueued), HaveField("QueuePosition", BeNumerically(">", 0)), HaveField("WaitingFor", ContainSubstring("blocker"))))

	s.patch(hub, schedule, `{"spec":{"paused":true}}`)
	j.give("release")
	s.backupEnds(&waiting[0], completed)
}

// lastGoodBackupExpires has a schedule succeed once, and then fail for longer than its ttl. It needs a pod for its hook.
func (s *scene) lastGoodBackupExpires(j journal) (*lifeboatv1.BackupSchedule, *lifeboatv1.Backup) {
	s.t.Helper()
	const ttl = 2 * time.Second
	schedule := s.schedule(new(lifeboatv1.Duration(ttl.String())), lifeboatv1.Hook{Name: "once", Pre: j.run("mkdir once")})
	var list lifeboatv1.BackupList
	var good *lifeboatv1.Backup
	s.until("failures for longer than the ttl", hub, &list, func() bool {
		if i := slices.IndexFunc(list.Items, func(b lifeboatv1.Backup) bool { return b.Status.Phase == completed }); i >= 0 {
			good = list.Items[i].DeepCopy()
		}
		return good != nil && slices.ContainsFunc(list.Items, func(b lifeboatv1.Backup) bool {
			return b.Status.Phase == failed && b.Status.CompletionTime.Sub(good.Status.CompletionTime.Time) > 2*ttl
		})
	})
	s.patch(hub, schedule, `{"spec":{"paused":true}}`)
	return schedule, good
}

// stays checks that nothing deletes a backup or its record.
func (s *scene) stays(b *lifeboatv1.Backup) {
	s.t.Helper()
	s.Consistently(func() (*lifeboatv1.Backup, error) { return b, s.read(hub, b) }).Should(HaveField("DeletionTimestamp", BeNil()))
	s.Expect(s.recorded(b)).To(BeTrue())
}

func theLastGoodBackupOutlivesItsTTL(s *scene) {
	s.idle()
	s.note(east, "news", "good")
	_, good := s.lastGoodBackupExpires(s.journal())
	var list lifeboatv1.BackupList
	s.until("the failed backups to expire", hub, &list, func() bool { return len(list.Items) <= 1 })
	s.stays(good)
	s.restore(good, west)
	s.Expect(s.noted(west, "news")).To(Equal("good"))
}
