package copies

import (
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestWhenABackupIsCopied(t *testing.T) {
	for name, test := range map[string]struct {
		phase    lifeboatv1.Phase
		failures int32
		age      time.Duration
		damaged  bool
		want     metav1.ConditionStatus
	}{
		"new":           {want: metav1.ConditionUnknown},
		"long":          {phase: lifeboatv1.PhaseInProgress, age: 3 * time.Hour, want: metav1.ConditionUnknown},
		"never started": {phase: lifeboatv1.PhaseReadyToStart, age: 3 * time.Hour, want: metav1.ConditionFalse},
		"tried again":   {phase: lifeboatv1.PhaseInProgress, failures: 1, want: metav1.ConditionFalse},
		"cancelled":     {phase: lifeboatv1.PhaseCancelled, want: metav1.ConditionFalse},
		"damaged":       {phase: lifeboatv1.PhaseCompleted, damaged: true, want: metav1.ConditionFalse},
		"there":         {phase: lifeboatv1.PhaseCompleted, want: metav1.ConditionTrue},
	} {
		backup := newCopy(&lifeboatv1.Backup{}, "west", "b-west")
		backup.Status.Phase, backup.Status.Copy = test.phase, &lifeboatv1.CopyStatus{Failures: test.failures}
		if test.damaged {
			conditions.False(lifeboatv1.ReasonDataDamaged, "").Set(&backup.Status.Conditions, lifeboatv1.ConditionVerified, 1)
		}
		results := []lifeboatv1.CopyResult{{Bucket: "north", Done: true}, resultOf(backup, backup.CreationTimestamp.Add(test.age))}
		NewWithT(t).Expect(copiedCondition(results).Status).To(Equal(test.want), name)
	}
}

func TestACopyBelongsToOneOriginal(t *testing.T) {
	g, original := NewWithT(t), &lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Name: strings.Repeat("b", 253)}}
	original.Status.Stored = &lifeboatv1.StoredBackup{ID: "second"}
	g.Expect(namesOf(original, "west")).To(HaveExactElements(HaveLen(63)))
	backup := newCopy(original, "west", "any")
	g.Expect([]bool{isCopy(backup, original, "west"), isCopy(backup, original, "north")}).To(Equal([]bool{true, false}))
	backup.Status.Copy = &lifeboatv1.CopyStatus{From: lifeboatv1.CopySource{Stored: lifeboatv1.StoredBackup{ID: "first"}}}
	g.Expect(isCopy(backup, original, "west")).To(BeFalse())
}
