package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

// Access says who may use each bucket.
type Access struct {
	fleet *Fleet
	// sites are the clusters whose DRClusters, policies or applications name each bucket.
	sites map[string]sets.Set[string]
}

// Access works out who may use each bucket. For a fleet from Around, it is right only about that cluster.
func (f *Fleet) Access() Access {
	sites := map[string]sets.Set[string]{}
	for _, group := range f.groups() {
		for bucket := range storesOf(group) {
			sites[bucket] = sites[bucket].Union(sets.New(ramendrv1.ClusterNames(group)...))
		}
	}
	return Access{f, sites}
}

func matches(patterns []lifeboatv1.NamePattern, name string) bool {
	return slices.ContainsFunc(patterns, func(p lifeboatv1.NamePattern) bool { return pattern.Match(string(p), name) })
}

// IsSite reports whether a cluster replicates to the bucket, by a DRCluster or a policy.
func (a Access) IsSite(bucket *lifeboatv1.BackupBucket, cluster string) bool {
	return a.sites[bucket.Name].Has(cluster)
}

// entrusted reports whether an administrator has named the cluster for the bucket.
func (a Access) entrusted(bucket *lifeboatv1.BackupBucket, cluster string) bool {
	return a.IsSite(bucket, cluster) || bucket.Spec.Keeper == cluster || matches(bucket.Spec.AllowedClusters, cluster)
}

// Refusal says why a Backup or a Restore may not use a bucket on a cluster, or is empty. tenant is its
// namespace, or empty for an admin namespace. The cluster is empty while it is not known.
func (a Access) Refusal(bucket *lifeboatv1.BackupBucket, use Use, tenant string) string {
	// A tenant reads only its own namespace's data, and needs that most once its application has gone.
	cluster, mayRead := use.Cluster, use.ReadOnly && len(bucket.Spec.AllowedNamespaces) == 0
	switch {
	case tenant != "" && !mayRead && !matches(bucket.Spec.AllowedNamespaces, tenant) && !a.replicatesTo(tenant, bucket.Name):
		return fmt.Sprintf("namespace %s may not use BackupBucket %s: an administrator can add it to the bucket's spec.allowedNamespaces", tenant, bucket.Name)
	case cluster == "", a.entrusted(bucket, cluster), tenant == "" && len(bucket.Spec.AllowedClusters) == 0:
		return ""
	}
	return fmt.Sprintf("cluster %s may not use BackupBucket %s: an administrator can add it to the bucket's spec.allowedClusters", cluster, bucket.Name)
}

// replicatesTo reports whether a namespace has an application whose policy names the bucket.
func (a Access) replicatesTo(namespace, bucket string) bool {
	for i := range a.fleet.Applications {
		application := &a.fleet.Applications[i]
		if application.Namespace != namespace {
			continue
		}
		members := ProtectedOn(application)
		if at := slices.IndexFunc(a.fleet.Policies, func(p ramendrv1.DRPolicy) bool { return p.Name == application.Spec.DRPolicyRef.Name }); members == nil && at >= 0 {
			members = a.fleet.Members(&a.fleet.Policies[at])
		}
		if storesOf(members).Has(bucket) {
			return true
		}
	}
	return false
}

// MayKeep names the clusters that may be given a bucket's whole key. They are those that an administrator has named for it. If there are
// none, they are its present keeper and the clusters that have written backups to it. A fleet of two has no choice to make, since a key needs two copies.
func (a Access) MayKeep(bucket *lifeboatv1.BackupBucket) sets.Set[string] {
	named, all := sets.New[string](), sets.KeySet(a.fleet.Clusters)
	for cluster := range all {
		if a.entrusted(bucket, cluster) {
			named.Insert(cluster)
		}
	}
	switch {
	case len(a.sites[bucket.Name]) > 0 || bucket.Spec.Keeper != "" || len(bucket.Spec.AllowedClusters) > 0:
		return named
	case len(all) <= 2:
		return all
	}
	named.Insert(KeeperOf(bucket))
	for i := range a.fleet.Backups {
		backup := &a.fleet.Backups[i]
		// An imported Backup names whatever cluster its author likes, and a tenant's may yet be refused.
		allowed := len(bucket.Spec.AllowedNamespaces) == 0 || backup.Status.Phase == lifeboatv1.PhaseInProgress || backup.Status.Phase.Restorable()
		if backup.Spec.Bucket == bucket.Name && backup.Spec.Imported == nil && backup.Status.Stored != nil && allowed {
			named.Insert(backup.WorkCluster())
		}
	}
	return named.Intersection(all)
}

// RefusalOf is Access.Refusal, and reads what that needs. A bucket that does not exist refuses nobody. For a copy it checks both buckets.
func RefusalOf(ctx context.Context, hub client.Reader, use Use, tenant string) (string, error) {
	if use.CopiedFrom != "" {
		if refusal, err := RefusalOf(ctx, hub, use.source(), tenant); refusal != "" || err != nil {
			return refusal, err
		}
	}
	var bucket lifeboatv1.BackupBucket
	if err := hub.Get(ctx, client.ObjectKey{Name: use.Bucket}, &bucket); err != nil || new(Fleet).Access().Refusal(&bucket, use, tenant) == "" {
		return "", client.IgnoreNotFound(err)
	}
	var (
		drClusters   ramendrv1.DRClusterList
		policies     ramendrv1.DRPolicyList
		applications ramendrv1.DRPlacementControlList
	)
	err := errors.Join(hub.List(ctx, &drClusters), hub.List(ctx, &policies), hub.List(ctx, &applications, client.UnsafeDisableDeepCopy))
	f := &Fleet{DRClusters: ByName(drClusters.Items...), Policies: policies.Items, Applications: applications.Items}
	return f.Access().Refusal(&bucket, use, tenant), err
}
