package doctor

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// key checks that a bucket's key would outlive the hub.
func key(bucket *lifeboatv1.BackupBucket) []Finding {
	if bucket.Spec.IsVelero() {
		return nil
	}
	check, saved := exam{"key", bucket.Name}, conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionKeySaved)
	findings := []Finding{check.ok("%s", saved.Message)}
	if !saved.IsTrue() {
		findings[0] = check.found(Problem, cmp.Or(saved.Message, "it is not known to have a copy outside the hub"), "see status.key of BackupBucket "+bucket.Name)
	}
	if rotated := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionKeyRotated); rotated.Status == metav1.ConditionFalse {
		findings = append(findings, check.found(Warning, rotated.Message, "the old key opens the bucket until then: follow it with kubectl lifeboat bucket rotate-key "+bucket.Name))
	}
	return findings
}

// tampering reports an attack that the locks have withstood, until the locks that were set then have ended.
func tampering(bucket *lifeboatv1.BackupBucket, now time.Time) []Finding {
	found := bucket.Status.Verification.Tampering
	if found == nil || now.Sub(found.Found.Time) > bucket.Spec.ImmutableFor.Or(0) {
		return nil
	}
	return []Finding{exam{"store", bucket.Name}.found(Warning,
		fmt.Sprintf("%d locked objects had been deleted or overwritten, and were put back at %s", found.Objects, found.Found.UTC().Format(time.RFC3339)),
		"find out who did that, and replace the bucket's credentials")}
}
