package decide

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// targetLacks says what a standby lacks for the newest point, such as a StorageClass, a CRD or quota. Without a point there is nothing to check.
func (s *situation) targetLacks(name string) conditions.Condition {
	standby := s.Clusters[name].current(s.ledger.Lineage)
	if standby == nil || s.lastSync() == nil && !s.lacksPrimarySync() {
		return noWait
	}
	if wait := cmp.Or(s.overridesUnchecked(name), recipeIgnored(name, standby)); !wait.IsZero() {
		return wait
	}
	lack := conditions.Of(standby.Status.Conditions, dr.ConditionClusterDataReady)
	if lack.IsZero() || lack.IsTrue() {
		return noWait
	}
	wait := conditions.False(lack.Reason, "on %s: %s", name, lack.Message)
	wait.Stalled = lack.Reason != string(dr.ReasonWaitingForSync) && lack.Reason != string(dr.ReasonStoreFailed)
	return wait
}

// recipeIgnored finds an agent of an earlier release, which takes an order with a recipeRef and passes over that field.
func recipeIgnored(name string, report *dr.VolumeReplicationGroup) conditions.Condition {
	if report.Spec.KubeObjectProtection.Recipe() == nil || report.Status.FollowsRecipe {
		return noWait
	}
	return conditions.Stalled(dr.ReasonRecipeInvalid, "the agent on %s is too old to follow a Recipe: upgrade it", name)
}

// pvcMissing names a PVC of the primary that a failover would bring back blank. While the primary is protected, the stores have a point
// with all its PVCs, even if the standby has yet to see it.
func (s *situation) pvcMissing(name string) conditions.Condition {
	primary, standby := s.primaryReport(), s.Clusters[name].current(s.ledger.Lineage)
	if primary == nil || standby == nil || len(standby.Status.PointPVCs) == 0 || s.protectionProblem().IsZero() {
		return noWait
	}
	recorded := sets.New(standby.Status.PointPVCs...)
	for _, pvc := range primary.Status.ProtectedPVCs {
		if key := pvc.Namespace + "/" + pvc.Name; !recorded.Has(key) {
			return conditions.False(dr.ReasonWaitingForSync, "no recovery point with PVC %s has reached %s, so a failover would lose all its data: "+
				"if that lasts, see the condition Protected", key, name)
		}
	}
	return noWait
}

// mirrorMissing says why the standby may not have a mirrored volume. Only the primary's storage reports on the peer's copy.
func (s *situation) mirrorMissing() conditions.Condition {
	primary, report := s.ledger.Live.Cluster, s.primaryReport()
	if report == nil {
		return noWait
	}
	mirrors := s.mirroredPVCs()
	if len(mirrors) == 0 {
		return noWait
	}
	problem := s.unmetCondition(primary, report, dr.ConditionDataProtected)
	if problem.Reason == string(dr.ReasonSyncOverdue) || problem.Reason == string(dr.ReasonStorageFailed) {
		return problem
	}
	if at := slices.IndexFunc(mirrors, func(pvc dr.ProtectedPVC) bool { return pvc.LastSyncTime == nil }); at >= 0 {
		return conditions.False(dr.ReasonWaitingForSync, "the storage on %s has not reported that PVC %s has reached the peer: "+
			"if that lasts, see its VolumeReplication", primary, mirrors[at].Name)
	}
	return noWait
}

// unfenceable says why a failover on shared storage could not rely on Lifeboat's fence.
func (s *situation) unfenceable(standby string) conditions.Condition {
	for _, name := range []string{s.ledger.Live.Cluster, standby} {
		if problem := s.Clusters[name].CIDRProblem; problem != "" && s.ledger.Replication.Synchronous() {
			return conditions.Stalled(dr.ReasonCIDRMismatch, "DRCluster %s: %s", name, problem)
		}
	}
	return noWait
}
