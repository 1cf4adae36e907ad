package backupbucket

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const (
	answerTimeout = time.Minute
	// keyRecheck polls for that timeout, and for an answer that causes no watch event.
	keyRecheck = time.Second
)

// provideKey generates a key for a bucket that has none, or says why it can't. If an agent already has the bucket, an earlier
// hub gave it, and a new key would stop that agent's replication.
func (r *reconciler) provideKey(ctx context.Context, f *fleet.Fleet, bucket *lifeboatv1.BackupBucket) (conditions.Condition, error) {
	if secrets.KeyRef(bucket) != nil {
		return conditions.Condition{}, nil
	}
	ref := secrets.GeneratedKey(bucket.Name)
	where := r.secrets.Locate(ref)
	_, err := r.secrets.Data(ctx, ref)
	if err == nil {
		bucket.Status.KeySecretRef = &lifeboatv1.SecretReference{Namespace: where.Namespace, Name: where.Name}
	}
	if !apierrors.IsNotFound(err) {
		return conditions.Condition{}, err
	}
	if len(f.LiveClusters()) == 0 {
		return readyCondition(nil, where), nil
	}
	holder, unheard, err := r.holder(ctx, f, bucket)
	if err != nil {
		return conditions.Condition{}, err
	}
	if holder == "" && unheard != "" {
		return conditions.Unknown(string(lifeboatv1.BucketNotProbed), "Waiting for cluster %s to say whether it has the bucket already", unheard), nil
	}
	if holder != "" {
		return conditions.False(string(lifeboatv1.BucketKeyNotFound), "Cluster %s already uses this bucket, with a key that this hub does not have: "+
			"restore Secret %s from your copy, or name the key in spec.keySecretRef", holder, where), nil
	}
	bucket.Status.KeySecretRef, err = r.secrets.GenerateKey(ctx, bucket.Name)
	return conditions.Condition{}, err
}

// holder names a cluster whose agent already has the bucket, and one that has not answered yet. Either may be empty.
func (r *reconciler) holder(ctx context.Context, f *fleet.Fleet, bucket *lifeboatv1.BackupBucket) (holder, unheard string, _ error) {
	withAgent := f.Stores()
	for _, name := range slices.Sorted(maps.Keys(f.Clusters)) {
		var (
			view  viewv1.ManagedClusterView
			agent lifeboatv1.ClusterAgent
		)
		if err := r.hub.Get(ctx, client.ObjectKey{Namespace: name, Name: clusteragent.ChannelName}, &view); client.IgnoreNotFound(err) != nil {
			return "", "", err
		}
		if answer := ocm.Interpret(&view, &agent); withAgent[name] != nil && mayYetAnswer(f.Clusters[name], &view, answer, time.Now()) {
			unheard = name
		}
		for _, store := range agent.Spec.Stores {
			if store.Name == bucket.Name && store.Bucket == bucket.Spec.Bucket && store.KeyPrefix() == bucket.Spec.KeyPrefix() {
				return name, "", nil
			}
		}
	}
	return "", unheard, nil
}

// mayYetAnswer is true only for a while after the hub first asked, so that a dead cluster does not block new buckets.
func mayYetAnswer(cluster *clusterv1.ManagedCluster, view *viewv1.ManagedClusterView, answer ocm.Answer, now time.Time) bool {
	asked := cmp.Or(view.CreationTimestamp, cluster.CreationTimestamp)
	return answer == ocm.Answer{} && now.Sub(asked.Time) < answerTimeout &&
		!meta.IsStatusConditionFalse(cluster.Status.Conditions, clusterv1.ManagedClusterConditionAvailable)
}
