package drcluster

import (
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const reasonInvalidCIDR = "InvalidCIDR"

func validate(f *fleet.Fleet, cluster *dr.DRCluster) conditions.Condition {
	if problem := checkRanges(cluster.Spec.CIDRs, nil); problem != "" {
		return conditions.False(reasonInvalidCIDR, "%s", problem)
	}
	if known := f.CheckCluster(cluster.Name); !known.IsTrue() {
		return known
	}
	// The message names the bucket, so an earlier success with another does not count.
	valid := conditions.True(fleet.ReasonSucceeded, "The cluster is usable with BackupBucket %s", cluster.Spec.S3ProfileName)
	accepted := conditions.Of(cluster.Status.Conditions, dr.ConditionValidated) == valid
	if bucket := f.CheckBucket(cluster.Spec.S3ProfileName, accepted); !bucket.IsTrue() {
		return bucket
	}
	return valid
}
