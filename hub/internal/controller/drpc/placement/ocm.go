package placement

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// ocm is a Placement with its PlacementDecisions, sorted by name.
type ocm struct {
	object    *clusterv1beta1.Placement
	decisions []clusterv1beta1.PlacementDecision
}

func getOCM(ctx context.Context, c client.Reader, key client.ObjectKey) (Placement, error) {
	p := &ocm{object: &clusterv1beta1.Placement{}}
	if err := c.Get(ctx, key, p.object); err != nil {
		return nil, err
	}
	if !p.nameFitsLabel() {
		return p, nil
	}
	var list clusterv1beta1.PlacementDecisionList
	if err := c.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels{clusterv1beta1.PlacementLabel: key.Name}); err != nil {
		return nil, err
	}
	p.decisions = list.Items
	slices.SortFunc(p.decisions, func(a, b clusterv1beta1.PlacementDecision) int { return cmp.Compare(a.Name, b.Name) })
	return p, nil
}

func (p *ocm) nameFitsLabel() bool { return len(p.object.Name) <= validation.LabelValueMaxLength }

func (p *ocm) Object() client.Object { return p.object }

func (p *ocm) Kind() string { return KindPlacement }

func (p *ocm) Wanted() int32 { return ptr.Deref(p.object.Spec.NumberOfClusters, 0) }

func (p *ocm) HandOver() string {
	switch {
	case !p.nameFitsLabel():
		return "give it a name of at most 63 characters, which its decisions carry as a label"
	case p.object.Annotations[clusterv1beta1.PlacementDisableAnnotation] != "true":
		return fmt.Sprintf(`annotate it with %s: "true"`, clusterv1beta1.PlacementDisableAnnotation)
	default:
		return ""
	}
}

func (p *ocm) Decided() []string {
	var clusters []string
	for _, object := range p.decisions {
		for _, decision := range object.Status.Decisions {
			clusters = append(clusters, decision.ClusterName)
		}
	}
	return clusters
}

// Decide writes the first decision last, so that two clusters are never named at once.
func (p *ocm) Decide(ctx context.Context, c client.Client, cluster string) error {
	if len(p.decisions) == 0 {
		if err := p.createDecision(ctx, c); err != nil {
			return err
		}
	}
	for i := len(p.decisions) - 1; i >= 0; i-- {
		object, wanted := &p.decisions[i], []clusterv1beta1.ClusterDecision{}
		if i == 0 && cluster != "" {
			wanted = append(wanted, clusterv1beta1.ClusterDecision{ClusterName: cluster, Reason: cluster})
		} else if len(object.Status.Decisions) == 0 {
			continue
		}
		object.Status.Decisions = wanted
		if err := c.Status().Update(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

func (p *ocm) createDecision(ctx context.Context, c client.Client) error {
	object := clusterv1beta1.PlacementDecision{ObjectMeta: metav1.ObjectMeta{
		Name:      p.object.Name + "-decision-1",
		Namespace: p.object.Namespace,
		Labels:    map[string]string{clusterv1beta1.PlacementLabel: p.object.Name, clusterv1beta1.DecisionGroupIndexLabel: "0"},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: clusterv1beta1.GroupVersion.String(), Kind: KindPlacement,
			Name: p.object.Name, UID: p.object.UID, Controller: new(true),
		}},
	}}
	if err := c.Create(ctx, &object); err != nil {
		return err
	}
	p.decisions = append(p.decisions, object)
	return nil
}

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
