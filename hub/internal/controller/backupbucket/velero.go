package backupbucket

import (
	"context"
	"errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// updateVelero is update for a bucket of Velero's, which has no key, no chores and no verification.
func (r *reconciler) updateVelero(ctx context.Context, bucket *lifeboatv1.BackupBucket, agents []agent) (conditions.Condition, error) {
	conditions.True("ReadOnly", "Only Velero maintains its bucket").Set(&bucket.Status.Conditions, lifeboatv1.ConditionMaintained, bucket.Generation)
	opened, err := r.secrets.Open(ctx, bucket)
	if fault, isFault := errors.AsType[*conditions.Error](err); isFault {
		return fault.Condition, nil
	} else if err != nil {
		return conditions.Condition{}, err
	}
	ready := readyCondition(reportsOn(agents, bucket, opened), true)
	if ready.IsTrue() {
		ready.Message = "The agents can read Velero's backups, and write nothing to the bucket"
	}
	return ready, nil
}
