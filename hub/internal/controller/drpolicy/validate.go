package drpolicy

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	reasonInvalidSelector   = "InvalidSelector"
	reasonDRClusterNotFound = "DRClusterNotFound"
	reasonHeld              = "HeldByApplications"
)

// usersOf names, in order, the DRPlacementControls that refer to a policy.
func usersOf(f *fleet.Fleet, policy string) []string {
	var users []string
	for _, application := range f.Applications {
		if slices.Contains(fleet.PoliciesOf(&application), policy) {
			users = append(users, application.Namespace+"/"+application.Name)
		}
	}
	slices.Sort(users)
	return users
}

// evaluate returns the policy's clusters and its Validated condition. A valid policy that is being deleted stays valid while
// it is in use, even if its DRClusters are deleted with it.
func evaluate(f *fleet.Fleet, policy *ramendrv1.DRPolicy, users []string) ([]ramendrv1.PolicyCluster, conditions.Condition) {
	if policy.DeletionTimestamp != nil && len(users) > 0 && wasValid(policy) {
		return policy.Status.Clusters, conditions.True(reasonHeld,
			"The policy is usable, and its deletion waits until no DRPlacementControl refers to it, as %s does", users[0])
	}
	members := f.Members(policy)
	validated := validate(f, policy, members)
	return slices.DeleteFunc(members, func(member ramendrv1.PolicyCluster) bool { return member.S3ProfileName == "" }), validated
}

func wasValid(policy *ramendrv1.DRPolicy) bool {
	return conditions.Of(policy.Status.Conditions, ramendrv1.ConditionValidated).IsTrue()
}

func validate(f *fleet.Fleet, policy *ramendrv1.DRPolicy, members []ramendrv1.PolicyCluster) conditions.Condition {
	checks := []conditions.Condition{
		checkSupport(&policy.Spec),
		checkSelector("replicationClassSelector", &policy.Spec.ReplicationClassSelector),
		checkSelector("volumeSnapshotClassSelector", &policy.Spec.VolumeSnapshotClassSelector),
		checkSelector("volumeGroupSnapshotClassSelector", &policy.Spec.VolumeGroupSnapshotClassSelector),
	}
	for _, member := range members {
		checks = append(checks, f.CheckCluster(member.Name), checkStore(f, policy, member))
	}
	result := conditions.True(fleet.ReasonSucceeded, "The policy is usable%s", fencingNote(f, policy))
	for _, check := range checks {
		// Prefer a problem that a person must fix to one that passes by itself.
		if check.Status == metav1.ConditionFalse && (result.IsTrue() || (result.Reason == fleet.ReasonBucketNotProbed && check.Reason != result.Reason)) {
			result = check
		}
	}
	return result
}

// fencingNote tells of clusters that Lifeboat cannot fence. They do not make
// the policy unusable, since a person can fence them.
func fencingNote(f *fleet.Fleet, policy *ramendrv1.DRPolicy) (note string) {
	if !policy.Spec.Synchronous() {
		return ""
	}
	for _, name := range policy.Spec.ClusterNames() {
		if cluster := f.DRClusters[name]; cluster == nil {
			note += fmt.Sprintf(". A failover from %s needs a DRCluster of that name, to fence it", name)
		} else if lacks := cluster.FencingLacks(); lacks != "" {
			note += fmt.Sprintf(". DRCluster %s can only be ManuallyFenced until it has %s", name, lacks)
		}
	}
	return note
}

func checkSupport(spec *ramendrv1.DRPolicySpec) conditions.Condition {
	if spec.NetworkMappingRef != nil {
		return conditions.False(string(ramendrv1.ReasonUnsupportedField), "spec.networkMappingRef is not supported: remove it")
	}
	return conditions.Condition{}
}

func checkSelector(field string, selector *metav1.LabelSelector) conditions.Condition {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		return conditions.False(reasonInvalidSelector, "Correct spec.%s: %v", field, err)
	}
	return conditions.Condition{}
}

func checkStore(f *fleet.Fleet, policy *ramendrv1.DRPolicy, member ramendrv1.PolicyCluster) conditions.Condition {
	if member.S3ProfileName == "" {
		return conditions.False(reasonDRClusterNotFound, "DRCluster %s does not exist: create it, with the cluster's BackupBucket as its s3ProfileName", member.Name)
	}
	return f.CheckBucket(member.S3ProfileName, wasValid(policy) && slices.Contains(policy.Status.Clusters, member))
}
