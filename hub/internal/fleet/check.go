package fleet

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Reasons of the Validated condition that DRPolicies and DRClusters share.
const (
	ReasonSucceeded       = "Succeeded"
	ReasonClusterNotFound = "ManagedClusterNotFound"
	ReasonBucketNotFound  = "BucketNotFound"
	ReasonBucketNotUsable = "BucketNotUsable"
	ReasonBucketNotProbed = "BucketNotProbed"
)

// CheckCluster says whether a cluster is registered with the hub. A dead cluster passes, and so does an unregistered one that
// is declared lost.
func (f *Fleet) CheckCluster(name string) conditions.Condition {
	if drCluster := f.DRClusters[name]; f.Clusters[name] == nil && (drCluster == nil || !drCluster.Spec.Lost) {
		return conditions.False(ReasonClusterNotFound, "ManagedCluster %s does not exist: register the cluster with the hub", name)
	}
	return conditions.True(ReasonSucceeded, "Cluster %s is known", name)
}

// CheckBucket says whether a bucket is configured correctly. An unreachable bucket passes, since an outage is when failover
// must work. If the caller has accepted the bucket before, it also passes while no agent can probe it.
func (f *Fleet) CheckBucket(name string, accepted bool) conditions.Condition {
	bucket := f.Buckets[name]
	if bucket == nil {
		return conditions.False(ReasonBucketNotFound, "BackupBucket %s does not exist: create it, or correct s3ProfileName", name)
	}
	if bucket.Spec.IsVelero() {
		return conditions.False(ReasonBucketNotUsable, "BackupBucket %s is Velero's, and nothing is written to it: name another in s3ProfileName", name)
	}
	reason := lifeboatv1.BucketNotProbed
	ready := meta.FindStatusCondition(bucket.Status.Conditions, lifeboatv1.ConditionReady)
	if ready != nil && ready.Status != metav1.ConditionUnknown && ready.ObservedGeneration == bucket.Generation {
		reason = lifeboatv1.BucketReason(ready.Reason)
	}
	switch {
	case reason.IsFault():
		return conditions.False(ReasonBucketNotUsable, "BackupBucket %s is not usable (%s): %s", name, reason, ready.Message)
	case reason == lifeboatv1.BucketNotProbed && !accepted:
		return conditions.False(ReasonBucketNotProbed, "Waiting for an agent to probe BackupBucket %s: if this lasts, check the condition %s of the ManagedClusters",
			name, lifeboatv1.ConditionAgentReady)
	}
	return conditions.True(ReasonSucceeded, "BackupBucket %s is configured", name)
}
