package backup

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
)

func TestWhatBecomesOfATryAtACopy(t *testing.T) {
	for name, test := range map[string]struct {
		reported, want  lifeboatv1.Phase
		refused, cancel bool
		failures        int32
		holdsOriginal   bool
	}{
		"it runs":                {reported: lifeboatv1.PhaseInProgress, want: lifeboatv1.PhaseInProgress, failures: 1, holdsOriginal: true},
		"it completes":           {reported: lifeboatv1.PhaseCompleted, want: lifeboatv1.PhaseCompleted},
		"a partial original":     {reported: lifeboatv1.PhasePartiallyFailed, want: lifeboatv1.PhasePartiallyFailed},
		"it fails":               {reported: lifeboatv1.PhaseFailed, want: lifeboatv1.PhaseQueued, failures: 2},
		"its task is deleted":    {reported: lifeboatv1.PhaseCancelled, want: lifeboatv1.PhaseQueued, failures: 2},
		"an older agent":         {refused: true, want: lifeboatv1.PhaseQueued, failures: 2},
		"it is cancelled":        {reported: lifeboatv1.PhaseCancelled, cancel: true, want: lifeboatv1.PhaseCancelled, failures: 1},
		"the cancel is too late": {reported: lifeboatv1.PhaseCompleted, cancel: true, want: lifeboatv1.PhaseCompleted},
	} {
		g, f := NewWithT(t), &fleet.Fleet{Backups: []lifeboatv1.Backup{completed("original"), completed("copy")}}
		original, backup := &f.Backups[0], &f.Backups[1]
		backup.Spec.CopyOf, backup.Status.Phase = &lifeboatv1.LocalReference{Name: original.Name}, lifeboatv1.PhaseReadyToStart
		backup.Status.Copy = &lifeboatv1.CopyStatus{From: lifeboatv1.CopySource{Stored: *original.Status.Stored}, Failures: 1}
		report := agenttask.Report{Refused: test.refused}
		report.Status.Phase = test.reported
		applyCopyReport(&backup.Status, report, test.cancel, time.Now())
		g.Expect(backup.Status).To(And(HaveField("Phase", test.want), HaveField("Copy.Failures", test.failures)), name)
		g.Expect(activeCopy(original, f) != nil).To(Equal(test.holdsOriginal), name)
	}
}
