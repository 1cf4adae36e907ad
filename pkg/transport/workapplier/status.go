package workapplier

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// conditionOwned in a manifest's status records that its object is deleted with the work. It is still there after the manifest
// has been removed from the spec.
const conditionOwned = "DeletedWithWork"

// alreadyApplied reports whether the stored status already shows the same manifests as applied, though perhaps for an earlier
// generation.
func alreadyApplied(work *workv1.ManifestWork, status workv1.ManifestWorkStatus) bool {
	return meta.IsStatusConditionTrue(work.Status.Conditions, workv1.WorkApplied) && meta.IsStatusConditionTrue(status.Conditions, workv1.WorkApplied) &&
		equality.Semantic.DeepEqual(work.Status.ResourceStatus, status.ResourceStatus)
}

// owned returns the manifests whose objects go with the work.
func owned(items []item) []workv1.ManifestCondition {
	var entries []workv1.ManifestCondition
	for _, it := range items {
		if it.owned {
			entries = append(entries, workv1.ManifestCondition{ResourceMeta: it.identity})
		}
	}
	return entries
}

// leftovers returns the objects that the work owned, has dropped and does not orphan.
func leftovers(work *workv1.ManifestWork, items []item) []workv1.ManifestCondition {
	return slices.DeleteFunc(slices.Clone(work.Status.ResourceStatus.Manifests), func(entry workv1.ManifestCondition) bool {
		return !meta.IsStatusConditionTrue(entry.Conditions, conditionOwned) ||
			orphans(work.Spec.DeleteOption, entry.ResourceMeta) ||
			slices.ContainsFunc(items, func(it item) bool { return sameObject(it.identity, entry.ResourceMeta) })
	})
}

// statusOf describes the items, followed by the leftovers that still exist.
func statusOf(work *workv1.ManifestWork, items []item, remaining []workv1.ManifestCondition) workv1.ManifestWorkStatus {
	status := workv1.ManifestWorkStatus{Conditions: slices.Clone(work.Status.Conditions)}
	applied := conditions.True("AppliedManifestWorkComplete", "Every manifest is applied")
	for _, it := range items {
		entry := entryOf(work, it)
		if own := conditions.Of(entry.Conditions, workv1.ManifestApplied); !own.IsTrue() && applied.IsTrue() {
			applied = conditions.False("AppliedManifestWorkFailed", "%s", own.Message)
		}
		status.ResourceStatus.Manifests = append(status.ResourceStatus.Manifests, entry)
	}
	status.ResourceStatus.Manifests = append(status.ResourceStatus.Manifests, remaining...)
	applied.Set(&status.Conditions, workv1.WorkApplied, work.Generation)
	return status
}

func entryOf(work *workv1.ManifestWork, it item) workv1.ManifestCondition {
	entry := workv1.ManifestCondition{ResourceMeta: it.identity}
	for _, old := range work.Status.ResourceStatus.Manifests {
		if sameObject(old.ResourceMeta, it.identity) {
			entry.Conditions = slices.Clone(old.Conditions)
		}
	}
	applied := conditions.True(workv1.AppliedManifestComplete, "The manifest is applied")
	if it.err != nil {
		applied = conditions.False(workv1.AppliedManifestFailed, "%.4096s", fmt.Sprintf("%s %s: %v", it.identity.Kind, it.identity.Name, it.err))
	}
	applied.Set(&entry.Conditions, workv1.ManifestApplied, 0)
	switch {
	case !it.owned:
		meta.RemoveStatusCondition(&entry.Conditions, conditionOwned)
	case it.err == nil:
		conditions.True("NotOrphaned", "The object is deleted with the work").Set(&entry.Conditions, conditionOwned, 0)
	}
	return entry
}
