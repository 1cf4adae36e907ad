// Package fleet reads the hub's clusters, policies and buckets into one snapshot, and answers questions about it with no
// further I/O.
package fleet

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=managedclusters,verbs=get;list;watch
// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drclusters;drpolicies;drplacementcontrols,verbs=get;list;watch
// +kubebuilder:rbac:groups=lifeboat.io,resources=backupbuckets;backups;restores,verbs=get;list;watch

// Fleet shares its objects with the cache, so they must not be changed.
type Fleet struct {
	Clusters     map[string]*clusterv1.ManagedCluster
	DRClusters   map[string]*ramendrv1.DRCluster
	Buckets      map[string]*lifeboatv1.BackupBucket
	Policies     []ramendrv1.DRPolicy
	Applications []ramendrv1.DRPlacementControl
	Backups      []lifeboatv1.Backup
	Restores     []lifeboatv1.Restore
	// Downloads are filled in only by the caller that gives a cluster its stores and keys.
	Downloads []*lifeboatv1.DownloadRequest
	// IsAdmin tells admin namespaces. Without it, every namespace counts as a tenant's.
	IsAdmin func(namespace string) bool
}

// Read takes the snapshot from a cache.
func Read(ctx context.Context, cache client.Reader) (*Fleet, error) {
	var (
		clusters     clusterv1.ManagedClusterList
		drClusters   ramendrv1.DRClusterList
		buckets      lifeboatv1.BackupBucketList
		policies     ramendrv1.DRPolicyList
		applications ramendrv1.DRPlacementControlList
		backups      lifeboatv1.BackupList
		restores     lifeboatv1.RestoreList
	)
	for _, list := range []client.ObjectList{&clusters, &drClusters, &buckets, &policies, &applications, &backups, &restores} {
		if err := cache.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
	}
	return &Fleet{
		Clusters: ByName(clusters.Items...), DRClusters: ByName(drClusters.Items...), Buckets: ByName(buckets.Items...),
		Policies: policies.Items, Applications: applications.Items, Backups: backups.Items, Restores: restores.Items,
	}, nil
}

// ByName indexes cluster-scoped objects.
func ByName[T any, P interface {
	*T
	GetName() string
}](items ...T) map[string]*T {
	index := make(map[string]*T, len(items))
	for i := range items {
		index[P(&items[i]).GetName()] = &items[i]
	}
	return index
}

// HasDirectLink reports whether the hub manager itself applies the cluster's works.
func HasDirectLink(cluster *clusterv1.ManagedCluster) bool {
	return metav1.HasAnnotation(cluster.ObjectMeta, lifeboatv1.AnnotationKubeconfigSecret)
}

// hasAddOn reports whether OCM has labelled the cluster as having Lifeboat's add-on, in whatever health.
func hasAddOn(cluster *clusterv1.ManagedCluster) bool {
	return metav1.HasLabel(cluster.ObjectMeta, "feature.open-cluster-management.io/addon-lifeboat")
}

// Members returns a policy's clusters with their stores, in either spelling.
// The store of a cluster that lacks its DRCluster is empty.
func (f *Fleet) Members(policy *ramendrv1.DRPolicy) []ramendrv1.PolicyCluster {
	members := slices.Clone(policy.Spec.DRClusterSet)
	for _, name := range policy.Spec.DRClusters {
		member := ramendrv1.PolicyCluster{Name: name}
		if drCluster := f.DRClusters[name]; drCluster != nil {
			member.S3ProfileName = drCluster.Spec.S3ProfileName
		}
		members = append(members, member)
	}
	return members
}

// LiveClusters names, in order, the clusters whose agent the hub hears.
func (f *Fleet) LiveClusters() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Clusters)), func(name string) bool {
		return !meta.IsStatusConditionTrue(f.Clusters[name].Status.Conditions, lifeboatv1.ConditionAgentReady)
	})
}

// Stores returns, for each cluster that needs an agent, the stores that it needs.
// A keeper needs its bucket even if nothing there uses it.
func (f *Fleet) Stores() map[string]sets.Set[string] {
	stores := map[string]sets.Set[string]{}
	for name, cluster := range f.Clusters {
		if HasDirectLink(cluster) || hasAddOn(cluster) {
			stores[name] = sets.New[string]()
		}
	}
	for _, group := range f.groups() {
		shared := storesOf(group)
		for _, member := range group {
			if f.Clusters[member.Name] != nil {
				stores[member.Name] = shared.Union(stores[member.Name])
			}
		}
	}
	for name, bucket := range f.Buckets {
		if keeper := KeeperOf(bucket); f.Clusters[keeper] != nil {
			stores[keeper] = sets.New(name).Union(stores[keeper])
		}
	}
	access := f.Access()
	f.eachUse(func(_, namespace, _ string, use Use) {
		if f.Clusters[use.Cluster] == nil {
			return
		}
		// A cluster that may not have the bucket is still watched, so that the work fails instead of waiting for its heartbeat.
		if stores[use.Cluster] == nil {
			stores[use.Cluster] = sets.New[string]()
		}
		if !stores[use.Cluster].Has(use.Bucket) && f.allows(access, namespace, use) {
			stores[use.Cluster] = sets.New(use.Bucket).Union(stores[use.Cluster])
		}
	})
	return stores
}

// groups are the sets of clusters that share their stores. An application keeps
// its own copy, so that its protection outlives its policy.
func (f *Fleet) groups() [][]ramendrv1.PolicyCluster {
	var groups [][]ramendrv1.PolicyCluster
	for name, drCluster := range f.DRClusters {
		groups = append(groups, []ramendrv1.PolicyCluster{{Name: name, S3ProfileName: drCluster.Spec.S3ProfileName}})
	}
	for i := range f.Policies {
		groups = append(groups, f.Members(&f.Policies[i]))
	}
	for i := range f.Applications {
		for _, group := range f.Applications[i].Status.Protection.Groups() {
			if !slices.ContainsFunc(groups, func(known []ramendrv1.PolicyCluster) bool { return slices.Equal(known, group) }) {
				groups = append(groups, group)
			}
		}
	}
	return groups
}

// ProtectedOn returns the clusters and stores that an application has taken from its policy, and during a change also from the other one.
// A cluster of both is listed twice.
func ProtectedOn(application *ramendrv1.DRPlacementControl) []ramendrv1.PolicyCluster {
	return slices.Concat(application.Status.Protection.Groups()...)
}

func storesOf(group []ramendrv1.PolicyCluster) sets.Set[string] {
	stores := sets.New[string]()
	for _, member := range group {
		stores.Insert(member.S3ProfileName)
	}
	return stores.Delete("")
}
