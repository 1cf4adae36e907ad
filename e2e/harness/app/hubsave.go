package app

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// AwaitHubSaved waits until the lab's two buckets hold the hub's objects as they are now. It makes a change of its own, since
// the condition is still True for a moment after one.
func (f *Fleet) AwaitHubSaved(ctx context.Context) error {
	now, bucket := time.Now().Truncate(time.Millisecond), &lifeboatv1.BackupBucket{}
	bucket.Name = lab.East
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"lab.lifeboat.io/changed":%q}}}`, now.Format(time.RFC3339Nano))
	if err := f.Hub.Patch(ctx, bucket, client.RawPatch(types.MergePatchType, patch)); err != nil {
		return err
	}
	var buckets lifeboatv1.BackupBucketList
	return Until(ctx, f.Hub, &buckets, func() bool {
		return len(buckets.Items) > 0 && !slices.ContainsFunc(buckets.Items, func(bucket lifeboatv1.BackupBucket) bool {
			stored := bucket.Status.HubSave.Stored
			saved := stored != nil && !stored.Time.Time.Before(now) && meta.IsStatusConditionTrue(bucket.Status.Conditions, lifeboatv1.ConditionHubSaved)
			return !saved && (bucket.Name == lab.East || bucket.Name == lab.West)
		})
	})
}
