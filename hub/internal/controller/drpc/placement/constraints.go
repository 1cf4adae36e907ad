package placement

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func (p *ocm) Fits(ctx context.Context, c client.Reader, cluster *clusterv1.ManagedCluster) (bool, error) {
	spec := p.object.Spec
	if !tolerates(spec.Tolerations, taintsOf(cluster)) {
		return false, nil
	}
	if fits, err := anyOf(spec.ClusterSets, func(set string) (bool, error) { return inSet(ctx, c, set, cluster) }); !fits {
		return false, err
	}
	return anyOf(spec.Predicates, func(predicate clusterv1beta1.ClusterPredicate) (bool, error) {
		return selects(predicate.RequiredClusterSelector, cluster)
	})
}

// taintsOf leaves out those that OCM puts on a cluster with a direct link for having no klusterlet.
func taintsOf(cluster *clusterv1.ManagedCluster) []clusterv1.Taint {
	return slices.DeleteFunc(slices.Clone(cluster.Spec.Taints), func(taint clusterv1.Taint) bool {
		return taint.Key == clusterv1.ManagedClusterTaintUnreachable && fleet.HasDirectLink(cluster)
	})
}

// anyOf holds if one alternative does, or if there are none.
func anyOf[T any](alternatives []T, holds func(T) (bool, error)) (bool, error) {
	for _, alternative := range alternatives {
		if ok, err := holds(alternative); ok || err != nil {
			return ok, err
		}
	}
	return len(alternatives) == 0, nil
}

func inSet(ctx context.Context, c client.Reader, name string, cluster *clusterv1.ManagedCluster) (bool, error) {
	var set clusterv1beta2.ManagedClusterSet
	if err := c.Get(ctx, client.ObjectKey{Name: name}, &set); client.IgnoreNotFound(err) != nil {
		return false, err
	}
	if selector := set.Spec.ClusterSelector; selector.SelectorType == clusterv1beta2.LabelSelector {
		return matches(selector.LabelSelector, cluster.Labels)
	}
	return cluster.Labels[clusterv1beta2.ClusterSetLabel] == name, nil
}

func selects(selector clusterv1beta1.ClusterSelector, cluster *clusterv1.ManagedCluster) (bool, error) {
	if len(selector.CelSelector.CelExpressions) > 0 {
		return false, &ConstraintError{Cause: "the placement's celSelector is not supported"}
	}
	if ok, err := matches(&selector.LabelSelector, cluster.Labels); !ok {
		return false, err
	}
	claims := labels.Set{}
	for _, claim := range cluster.Status.ClusterClaims {
		claims[claim.Name] = claim.Value
	}
	return matches(&metav1.LabelSelector{MatchExpressions: selector.ClaimSelector.MatchExpressions}, claims)
}

func matches(selector *metav1.LabelSelector, set labels.Set) (bool, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return false, &ConstraintError{Cause: fmt.Sprintf("the placement's cluster selector is not valid (%v)", err)}
	}
	return parsed.Matches(set), nil
}

func tolerates(tolerations []clusterv1beta1.Toleration, taints []clusterv1.Taint) bool {
	for _, taint := range taints {
		tolerated := slices.ContainsFunc(tolerations, func(t clusterv1beta1.Toleration) bool {
			return (t.Effect == "" || t.Effect == taint.Effect) && (t.Key == "" || t.Key == taint.Key) &&
				(t.Operator == clusterv1beta1.TolerationOpExists || t.Value == taint.Value)
		})
		if !tolerated && taint.Effect != clusterv1.TaintEffectPreferNoSelect {
			return false
		}
	}
	return true
}
