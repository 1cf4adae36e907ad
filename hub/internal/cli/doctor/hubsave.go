package doctor

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
)

// saveTimeout is longer than the pause between two saves, with the time that one takes.
const saveTimeout = 2 * time.Minute

// hubSaves checks that the hub's objects would outlive the hub.
func hubSaves(buckets map[string]*lifeboatv1.BackupBucket, now time.Time) (findings []Finding) {
	skipped := 0
	for _, name := range slices.Sorted(maps.Keys(buckets)) {
		bucket, check := buckets[name], exam{"hub save", name}
		saved, stored := meta.FindStatusCondition(bucket.Status.Conditions, lifeboatv1.ConditionHubSaved), bucket.Status.HubSave.Stored
		switch {
		case !hubsave.GoesTo(bucket):
			skipped++
		case saved == nil: // The hub manager is of an earlier release, which the check of its version says.
		case saved.Status == metav1.ConditionTrue:
			findings = append(findings, check.ok("%s", saved.Message))
		case saved.Status == metav1.ConditionUnknown && (now.Sub(saved.LastTransitionTime.Time) < saveTimeout || stored != nil && now.Sub(stored.Time.Time) < saveTimeout):
			findings = append(findings, check.found(Warning, saved.Message, "look again in a minute"))
		default:
			findings = append(findings, check.found(Problem, saved.Message, "see status.hubSave of BackupBucket "+name+": a new hub would lack the latest changes"))
		}
	}
	if skipped > 0 && skipped == len(buckets) {
		findings = append(findings, exam{"hub save", "hub"}.found(Warning, "no bucket takes the hub's objects, so hub restore would find none",
			"add a BackupBucket that can be written to and has no spec.skipHubSave, or keep the specs in Git"))
	}
	return findings
}
