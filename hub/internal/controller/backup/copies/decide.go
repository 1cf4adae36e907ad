package copies

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

const (
	// ReasonFailed is why a Backup is not Copied, and why its schedule is not Ready.
	ReasonFailed = "CopyFailed"
	// maxWait is how long a copy may take to start before that is a fault.
	maxWait = 2 * time.Hour
)

// namesOf are the names that a copy may have, best first. They follow from the original, so creating it is safe to try again.
func namesOf(original *lifeboatv1.Backup, bucket string) []string {
	derived := names.Derive(validation.DNS1123LabelMaxLength, original.Name, bucket, string(original.UID))
	if plain := original.Name + "-" + bucket; len(validation.IsDNS1123Subdomain(plain)) == 0 {
		return []string{plain, derived}
	}
	return []string{derived}
}

// isCopy is false for the copy of an earlier Backup of the original's name.
func isCopy(backup, original *lifeboatv1.Backup, bucket string) bool {
	return backup.Spec.CopyOf != nil && backup.Spec.CopyOf.Name == original.Name && backup.Spec.Bucket == bucket &&
		(backup.Status.Copy == nil || backup.Status.Copy.From.Stored == *original.Status.Stored)
}

// newCopy takes no label but the schedule's. By another, a GitOps tool might take the copy for its own and prune it.
func newCopy(original *lifeboatv1.Backup, bucket, name string) *lifeboatv1.Backup {
	backup := &lifeboatv1.Backup{
		ObjectMeta: metav1.ObjectMeta{Namespace: original.Namespace, Name: name},
		Spec:       lifeboatv1.BackupSpec{Bucket: bucket, CopyOf: &lifeboatv1.LocalReference{Name: original.Name}, CleanPolicy: original.Spec.CleanPolicy, TTL: original.Spec.TTL},
	}
	if schedule := original.Labels[lifeboatv1.LabelSchedule]; schedule != "" {
		metav1.SetMetaDataLabel(&backup.ObjectMeta, lifeboatv1.LabelSchedule, schedule)
	}
	return backup
}

func resultOf(backup *lifeboatv1.Backup, now time.Time) lifeboatv1.CopyResult {
	result, status := lifeboatv1.CopyResult{Bucket: backup.Spec.Bucket, Backup: backup.Name}, &backup.Status
	switch {
	case status.Phase.Restorable() && backup.Damaged():
		result.Failure = fmt.Sprintf("Backup %s is damaged: delete it with its data, and it is made again", backup.Name)
	case status.Phase.Restorable():
		result.Done = true
	case status.Phase.Final():
		result.Failure = fmt.Sprintf("Backup %s ended %s (%s): delete it, and it is made again", backup.Name, status.Phase, status.Message)
	case status.Copy != nil && status.Copy.Failures > 0:
		result.Failure = fmt.Sprintf("%s. Backup %s keeps trying", strings.TrimSuffix(status.Copy.LastFailure, "."), backup.Name)
	case status.Phase != lifeboatv1.PhaseInProgress && now.Sub(backup.CreationTimestamp.Time) >= maxWait:
		result.Failure = fmt.Sprintf("Backup %s has not started within %v: %s", backup.Name, maxWait, cmp.Or(status.Message, "see its Events"))
	}
	return result
}

// copiedCondition is zero if no copy was asked for.
func copiedCondition(results []lifeboatv1.CopyResult) conditions.Condition {
	var done []string
	var underWay conditions.Condition
	for _, result := range results {
		switch {
		case result.Failure != "":
			return conditions.False(ReasonFailed, "It has no copy in bucket %s: %s", result.Bucket, result.Failure)
		case result.Done:
			done = append(done, result.Bucket+" as "+result.Backup)
		default:
			underWay = cmp.Or(underWay, conditions.Unknown("Copying", "It is being copied to bucket %s as %s", result.Bucket, result.Backup))
		}
	}
	if len(done) == 0 {
		return underWay
	}
	return cmp.Or(underWay, conditions.True("Copied", "It was copied to bucket %s", strings.Join(done, ", and to ")))
}

// Awaited reports whether a backup has a copy coming that has neither been made nor failed.
func Awaited(backup *lifeboatv1.Backup) bool {
	settled := 0
	for _, result := range backup.Status.Copies {
		if result.Done || result.Failure != "" {
			settled++
		}
	}
	return backup.Status.Phase.Restorable() && settled < len(backup.Spec.CopyTo)
}
