package fleet

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

const (
	clusterIndex = "cluster"
	policyIndex  = "policy"
)

// AddIndexes prepares a cache for Around, AroundPolicy and PoliciesOver.
func AddIndexes(ctx context.Context, indexer client.FieldIndexer) (err error) {
	for _, kind := range []client.Object{&ramendrv1.DRPolicy{}, &ramendrv1.DRPlacementControl{}, &lifeboatv1.Backup{}, &lifeboatv1.Restore{}} {
		err = errors.Join(err, indexer.IndexField(ctx, kind, clusterIndex, ClustersOf))
	}
	return errors.Join(err, indexer.IndexField(ctx, &ramendrv1.DRPlacementControl{}, policyIndex, func(object client.Object) []string {
		application, _ := object.(*ramendrv1.DRPlacementControl)
		return PoliciesOf(application)
	}))
}

// PoliciesOf names the policy that an application asks for, and the one in force if that is another.
func PoliciesOf(application *ramendrv1.DRPlacementControl) []string {
	return slices.Compact([]string{application.Spec.DRPolicyRef.Name, application.PolicyInForce()})
}

// ClustersOf names the clusters on which a policy, an application, a Backup or a Restore needs stores.
func ClustersOf(object client.Object) []string {
	var use Use
	switch object := object.(type) {
	case *ramendrv1.DRPolicy:
		return object.Spec.ClusterNames()
	case *ramendrv1.DRPlacementControl:
		return sets.List(sets.New(ramendrv1.ClusterNames(ProtectedOn(object))...))
	case *lifeboatv1.Backup:
		use = UseByBackup(object)
	case *lifeboatv1.Restore:
		use = UseByRestore(object)
	case *lifeboatv1.DownloadRequest:
		use = UseByDownload(object)
	}
	if use.Cluster == "" {
		return nil
	}
	return []string{use.Cluster}
}

// PoliciesOver lists the policies that name a cluster. They must not be changed.
func PoliciesOver(ctx context.Context, cache client.Reader, cluster string) ([]ramendrv1.DRPolicy, error) {
	var policies ramendrv1.DRPolicyList
	err := cache.List(ctx, &policies, client.MatchingFields{clusterIndex: cluster}, client.UnsafeDisableDeepCopy)
	return policies.Items, err
}

// Around is the part of the snapshot that concerns one cluster: what names it, the other clusters of its
// policies, and all buckets. Its cost does not grow with the rest of the fleet.
func Around(ctx context.Context, cache client.Reader, cluster string) (*Fleet, error) {
	var (
		applications ramendrv1.DRPlacementControlList
		backups      lifeboatv1.BackupList
		restores     lifeboatv1.RestoreList
	)
	policies, err := PoliciesOver(ctx, cache, cluster)
	for _, list := range []client.ObjectList{&applications, &backups, &restores} {
		err = errors.Join(err, cache.List(ctx, list, client.MatchingFields{clusterIndex: cluster}, client.UnsafeDisableDeepCopy))
	}
	f := &Fleet{Policies: policies, Applications: applications.Items, Backups: backups.Items, Restores: restores.Items}
	return f, errors.Join(err, f.readSites(ctx, cache, Neighbours(cluster, policies).UnsortedList()))
}

// AroundPolicy is the part that concerns one policy: its clusters, the applications that refer to it, and all buckets.
func AroundPolicy(ctx context.Context, cache client.Reader, policy *ramendrv1.DRPolicy) (*Fleet, error) {
	var applications ramendrv1.DRPlacementControlList
	err := cache.List(ctx, &applications, client.MatchingFields{policyIndex: policy.Name}, client.UnsafeDisableDeepCopy)
	f := &Fleet{Applications: applications.Items}
	return f, errors.Join(err, f.readSites(ctx, cache, policy.Spec.ClusterNames()))
}

// readSites fills in the named clusters, and all buckets.
func (f *Fleet) readSites(ctx context.Context, cache client.Reader, clusters []string) error {
	var buckets lifeboatv1.BackupBucketList
	err := cache.List(ctx, &buckets, client.UnsafeDisableDeepCopy)
	f.Clusters, f.DRClusters, f.Buckets = map[string]*clusterv1.ManagedCluster{}, map[string]*ramendrv1.DRCluster{}, ByName(buckets.Items...)
	for _, name := range clusters {
		err = errors.Join(err, fetch(ctx, cache, name, f.Clusters), fetch(ctx, cache, name, f.DRClusters))
	}
	return err
}

// Neighbours names a cluster and the others of its policies.
func Neighbours(cluster string, policies []ramendrv1.DRPolicy) sets.Set[string] {
	names := sets.New(cluster)
	for i := range policies {
		names.Insert(policies[i].Spec.ClusterNames()...)
	}
	return names
}

// fetch adds a cluster-scoped object, if it exists.
func fetch[T any, P interface {
	*T
	client.Object
}](ctx context.Context, cache client.Reader, name string, into map[string]*T) error {
	object := new(T)
	err := cache.Get(ctx, client.ObjectKey{Name: name}, P(object), client.UnsafeDisableDeepCopy)
	if err == nil {
		into[name] = object
	}
	return client.IgnoreNotFound(err)
}
