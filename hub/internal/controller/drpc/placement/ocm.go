package placement

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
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
