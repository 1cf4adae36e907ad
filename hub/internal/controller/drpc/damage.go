package drpc

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func (r *reconciler) observeDamage(ctx context.Context, facts *decide.Facts) error {
	facts.Damage = decide.Damage{}
	if facts.DRPC.Status.Protection == nil {
		return nil
	}
	for _, member := range facts.DRPC.Status.Protection.Clusters {
		var bucket lifeboatv1.BackupBucket
		if err := r.client.Get(ctx, client.ObjectKey{Name: member.S3ProfileName}, &bucket, client.UnsafeDisableDeepCopy); client.IgnoreNotFound(err) != nil {
			return err
		}
		facts.Damage[member.S3ProfileName] = lifeboatv1.DamagedPoints{}
		for _, found := range damagedPointsIn(&bucket) {
			if found.Lineage == facts.DRPC.Status.Protection.Lineage {
				facts.Damage[member.S3ProfileName] = found
			}
		}
	}
	return nil
}

func damagedPointsIn(bucket *lifeboatv1.BackupBucket) []lifeboatv1.DamagedPoints {
	return bucket.Status.Verification.DamagedPoints
}

func usesBucket(drpc *dr.DRPlacementControl, bucket client.Object) bool {
	return slices.ContainsFunc(fleet.ProtectedOn(drpc), func(member dr.PolicyCluster) bool { return member.S3ProfileName == bucket.GetName() })
}
