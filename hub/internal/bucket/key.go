package bucket

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/agents"
	"github.com/lifeboat-dr/lifeboat/hub/internal/courier"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/keyring"
	"github.com/lifeboat-dr/lifeboat/hub/internal/verdict"
)

// provideKey gives a bucket that has no key one, or says why not. An agent that
// already has the bucket got it from an earlier hub, and a new key would stop its replication.
func (r *reconciler) provideKey(ctx context.Context, f *fleet.Fleet, bucket *lifeboatv1.BackupBucket) (verdict.Verdict, error) {
	if keyring.KeyRef(bucket) != nil {
		return verdict.Verdict{}, nil
	}
	ref := keyring.GeneratedKey(bucket.Name)
	where := r.secrets.Locate(ref)
	_, err := r.secrets.Data(ctx, ref)
	if err == nil {
		bucket.Status.KeySecretRef = &lifeboatv1.SecretReference{Namespace: where.Namespace, Name: where.Name}
	}
	if !apierrors.IsNotFound(err) {
		return verdict.Verdict{}, err
	}
	if len(f.LiveClusters()) == 0 {
		return judge(nil, where), nil
	}
	holder, err := r.holder(ctx, f, bucket)
	if err != nil {
		return verdict.Verdict{}, err
	}
	if holder != "" {
		return verdict.False(string(lifeboatv1.BucketKeyNotFound), "Cluster %s already uses this bucket, with a key that this hub does not have: "+
			"restore Secret %s from your copy, or name the key in spec.keySecretRef", holder, where), nil
	}
	bucket.Status.KeySecretRef, err = r.secrets.GenerateKey(ctx, bucket.Name)
	return verdict.Verdict{}, err
}

// holder names a cluster whose agent has been given the bucket, if there is one.
func (r *reconciler) holder(ctx context.Context, f *fleet.Fleet, bucket *lifeboatv1.BackupBucket) (string, error) {
	for cluster := range f.Clusters {
		var agent lifeboatv1.ClusterAgent
		if _, err := courier.Read(ctx, r.hub, agents.Parcel(cluster), &agent); err != nil {
			return "", err
		}
		for _, store := range agent.Spec.Stores {
			if store.Name == bucket.Name && store.Bucket == bucket.Spec.Bucket {
				return cluster, nil
			}
		}
	}
	return "", nil
}
