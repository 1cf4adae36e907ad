package downloadrequest

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
)

var now = time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)

func TestARequestIsCompletedExactlyIfItHasAnAnswer(t *testing.T) {
	answer, skewed := &lifeboatv1.DownloadAnswer{}, new(metav1.NewTime(now.Add(-time.Hour)))
	for _, c := range []struct {
		reported, want lifeboatv1.Phase
		answer         *lifeboatv1.DownloadAnswer
		lasts          time.Duration
	}{
		{lifeboatv1.PhaseInProgress, lifeboatv1.PhaseInProgress, nil, unansweredLifetime},
		{lifeboatv1.PhaseInProgress, lifeboatv1.PhaseCompleted, answer, lifeboatv1.DownloadLifetime},
		{lifeboatv1.PhaseCompleted, lifeboatv1.PhaseCompleted, answer, lifeboatv1.DownloadLifetime},
		{lifeboatv1.PhaseCompleted, lifeboatv1.PhaseFailed, nil, lifeboatv1.DownloadLifetime},
		{lifeboatv1.PhaseFailed, lifeboatv1.PhaseFailed, &lifeboatv1.DownloadAnswer{NotFound: true}, lifeboatv1.DownloadLifetime},
	} {
		g, request := NewWithT(t), &lifeboatv1.DownloadRequest{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(now)}}
		applyReport(&request.Status, agenttask.Report{Status: lifeboatv1.AgentTaskStatus{Run: lifeboatv1.Run{Phase: c.reported, CompletionTime: skewed}, Download: c.answer}}, now)
		g.Expect(request.Status.Phase).To(Equal(c.want))
		g.Expect(expiry(request)).To(Equal(now.Add(c.lasts)))
	}
}

func TestALogEndsWithWhatOnlyTheStatusKnows(t *testing.T) {
	g := NewWithT(t)
	run := lifeboatv1.Run{Phase: lifeboatv1.PhaseFailed, Message: "east is lost", CompletionTime: new(metav1.NewTime(now)), Warnings: []string{"logged", "left out"}}
	g.Expect(string(outcome([]byte("warning: logged\n"), run, "east", time.Now()))).
		To(Equal("2027-01-02T03:04:05Z warning: left out\n2027-01-02T03:04:05Z ended Failed on cluster east: east is lost\n"))
	g.Expect(string(outcome(nil, lifeboatv1.Run{}, "", now))).To(Equal("2027-01-02T03:04:05Z so far New\n"))
}

func TestABackupWithoutATaskHasTheLogOfWhatMadeIt(t *testing.T) {
	g, stored := NewWithT(t), lifeboatv1.StoredBackup{Namespace: "shop", ID: "uid-2"}
	original, namesake := &lifeboatv1.Backup{}, &lifeboatv1.Backup{}
	original.Name, original.Status.Stored, namesake.Status.Stored = "first", &stored, &lifeboatv1.StoredBackup{Namespace: "shop", ID: "other"}
	copied := &lifeboatv1.Backup{Spec: lifeboatv1.BackupSpec{CopyOf: &lifeboatv1.LocalReference{Name: "first"}}}
	copied.Status.Copy = &lifeboatv1.CopyStatus{From: lifeboatv1.CopySource{Stored: stored}}
	g.Expect(ofBackup(copied, original, nil).Object).To(BeIdenticalTo(original))
	g.Expect(ofBackup(copied, namesake, nil).Object).To(BeIdenticalTo(copied))
	g.Expect(ofBackup(copied, &lifeboatv1.Backup{}, nil).absent).To(ContainSubstring("Backup first has none or is gone"))

	undo, restores := &lifeboatv1.Backup{Spec: lifeboatv1.BackupSpec{Imported: &stored}}, make([]lifeboatv1.Restore, 2)
	undo.Name, restores[1].UID, restores[1].Status.UndoBackup = "undo", "uid", "undo"
	g.Expect(ofBackup(undo, &lifeboatv1.Backup{}, restores).Object).To(BeIdenticalTo(&restores[1]))
	g.Expect(ofBackup(undo, &lifeboatv1.Backup{}, restores[:1]).Object).To(BeIdenticalTo(undo))
}
