package backupschedule

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/copies"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
)

func TestEachRequestRunsOnceEvenWhilePaused(t *testing.T) {
	g, schedule, made := NewWithT(t), scheduleOf("@hourly"), sets.New[string]()
	schedule.Spec.Paused, schedule.Spec.CopyTo = true, []string{"east"}
	var backups []lifeboatv1.Backup
	next := func() plan { return decide(schedule, backups, tenancy.Admins{}, created.AddDate(0, 0, 1)) }
	for _, request := range []string{"a", "Any text/at all\n", "a"} {
		schedule.Annotations = map[string]string{lifeboatv1.AnnotationRun: request}
		p := next()
		g.Expect(p.create).To(BeNil())
		g.Expect(p.run).To(And(HaveField("Name", MatchRegexp(`^s-run-[a-z0-9]{10}$`)), HaveField("Spec.CopyTo", ConsistOf("east"))))
		g.Expect(made).NotTo(HaveKey(p.run.Name))
		made.Insert(p.run.Name)
		backups = append(backups, *p.run)
		again := next()
		g.Expect(again.run).To(BeNil(), "with the status lost")
		g.Expect(again.status.LastRun).To(Equal(lifeboatv1.RequestedRun{Request: request, Backup: p.run.Name}))
		schedule.Status, backups = p.status, nil
		g.Expect(next().run).To(BeNil(), "with its Backup deleted")
	}
	schedule.Annotations = nil
	g.Expect(next().run).To(BeNil())
}

func TestACopyCountsOnlyThroughItsOriginal(t *testing.T) {
	g, schedule, backups := NewWithT(t), scheduleOf("@hourly"), make([]lifeboatv1.Backup, 2)
	schedule.Spec.CopyTo = []string{"east"}
	backups[0].Status.Phase, backups[0].Status.Copies = lifeboatv1.PhaseCompleted, []lifeboatv1.CopyResult{{Bucket: "east", Failure: "the store is down"}}
	backups[1].Status.Phase, backups[1].Spec.CopyOf = lifeboatv1.PhaseQueued, &lifeboatv1.LocalReference{}
	p := decide(schedule, backups, tenancy.Admins{}, created.AddDate(0, 0, 1))
	g.Expect(p.create).NotTo(BeNil(), "a copy that waits must not stop new backups")
	g.Expect(p.ready).To(And(HaveField("Reason", copies.ReasonFailed), HaveField("Message", ContainSubstring("the store is down"))))
	schedule.Spec.CopyTo = nil
	g.Expect(decide(schedule, backups, tenancy.Admins{}, created.AddDate(0, 0, 1)).ready.Reason).To(Equal("Active"))
}
