package placement

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
)

// schedulerName hands a PlacementRule over. It is Ramen's, so that existing rules work.
const schedulerName = "ramen"

type rule struct{ object *appsv1.PlacementRule }

func getRule(ctx context.Context, c client.Reader, key client.ObjectKey) (Placement, error) {
	r := rule{object: &appsv1.PlacementRule{}}
	return r, c.Get(ctx, key, r.object)
}

func (r rule) Object() client.Object { return r.object }

func (r rule) Kind() string { return KindRule }

func (r rule) Wanted() int32 { return ptr.Deref(r.object.Spec.ClusterReplicas, 0) }

func (r rule) HandOver() string {
	if r.object.Spec.SchedulerName == schedulerName {
		return ""
	}
	return "set its spec.schedulerName to " + schedulerName
}

func (r rule) Decided() []string {
	var clusters []string
	for _, decision := range r.object.Status.Decisions {
		clusters = append(clusters, decision.ClusterName)
	}
	return clusters
}

func (r rule) Fits(_ context.Context, _ client.Reader, cluster *clusterv1.ManagedCluster) (bool, error) {
	spec := r.object.Spec
	for _, wanted := range spec.ClusterConditions {
		if !slices.ContainsFunc(cluster.Status.Conditions, func(c metav1.Condition) bool {
			return c.Type == wanted.Type && (wanted.Status == "" || c.Status == wanted.Status)
		}) {
			return false, nil
		}
	}
	if len(spec.Clusters) > 0 && !slices.Contains(spec.Clusters, appsv1.ClusterReference{Name: cluster.Name}) {
		return false, nil
	}
	if spec.ClusterSelector == nil {
		return true, nil
	}
	return matches(spec.ClusterSelector, cluster.Labels)
}

func (r rule) Decide(ctx context.Context, c client.Client, cluster string) error {
	before := r.object.DeepCopy()
	r.object.Status.Decisions = nil
	if cluster != "" {
		r.object.Status.Decisions = []appsv1.Decision{{ClusterName: cluster, ClusterNamespace: cluster}}
	}
	return c.Status().Patch(ctx, r.object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
