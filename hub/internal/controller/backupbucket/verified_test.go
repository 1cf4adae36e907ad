package backupbucket

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestFindingsLastUntilACompleteCheck(t *testing.T) {
	now := new(metav1.Now())
	damaged := lifeboatv1.Verification{Time: now, DamagedPoints: []lifeboatv1.DamagedPoints{{Lineage: "live"}}}
	gone := func(lineage string) *lifeboatv1.Verification {
		return &lifeboatv1.Verification{Time: now, DamagedPoints: []lifeboatv1.DamagedPoints{{Lineage: lineage, Gone: true}}}
	}
	applications := []dr.DRPlacementControl{{Status: dr.DRPlacementControlStatus{Protection: &dr.Protection{Lineage: "live"}}}}
	for name, test := range map[string]struct {
		reported *lifeboatv1.Verification
		reason   string
	}{
		"no keeper":                   {nil, lifeboatv1.ReasonDataDamaged},
		"a new keeper fails":          {&lifeboatv1.Verification{Failure: "down"}, lifeboatv1.ReasonDataDamaged},
		"repaired":                    {&lifeboatv1.Verification{Time: now}, "Whole"},
		"repaired, and then it fails": {&lifeboatv1.Verification{Time: now, Failure: "down"}, "VerificationFailed"},
		"a live lineage is gone":      {gone("live"), lifeboatv1.ReasonDataDamaged},
		"an ended one was deleted":    {gone("ended"), "Whole"},
	} {
		bucket := &lifeboatv1.BackupBucket{}
		bucket.Status.Verification = mergeVerification(damaged, test.reported, applications)
		NewWithT(t).Expect(verifiedCondition(bucket, nil, test.reported != nil).Reason).To(Equal(test.reason), name)
	}
}

func TestADamagedBackupWithoutAnObjectHasARemedy(t *testing.T) {
	g, bucket, marked := NewWithT(t), &lifeboatv1.BackupBucket{}, lifeboatv1.Backup{}
	bucket.Status.Verification.DamagedBackups = 1
	marked.Status.Conditions = []metav1.Condition{{Type: lifeboatv1.ConditionVerified, Status: metav1.ConditionFalse}}
	g.Expect(verifiedCondition(bucket, nil, true).Message).To(ContainSubstring(lifeboatv1.AnnotationSyncCatalog))
	g.Expect(verifiedCondition(bucket, []lifeboatv1.Backup{marked}, true).Message).NotTo(ContainSubstring(lifeboatv1.AnnotationSyncCatalog))
}
