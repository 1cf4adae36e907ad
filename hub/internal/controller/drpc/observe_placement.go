package drpc

import (
	"cmp"
	"context"
	"errors"

	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/placement"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func (r *reconciler) observePlacement(ctx context.Context, facts *decide.Facts) (placement.Placement, error) {
	drpc, ref := facts.DRPC, facts.DRPC.Spec.PlacementRef
	refuse := func(refusal conditions.Condition) { facts.Refusal = cmp.Or(facts.Refusal, refusal) }
	if ref.Namespace != "" && ref.Namespace != drpc.Namespace {
		refuse(conditions.Stalled(dr.ReasonInvalidSpec, "spec.placementRef names namespace %q: create the DRPlacementControl there", ref.Namespace))
		return nil, nil
	}
	target, err := placement.Get(ctx, r.client, drpc.Namespace, ref)
	if errors.Is(err, placement.ErrNotFound) {
		refuse(conditions.Stalled(dr.ReasonPlacementNotFound, "%s %q does not exist in namespace %s: create it",
			cmp.Or(ref.Kind, "Placement or PlacementRule"), ref.Name, drpc.Namespace))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var neighbours dr.DRPlacementControlList
	near := drpc.Namespace
	if drpc.Status.Protection == nil {
		near = "" // An admin's object may protect any namespace.
	}
	if err := r.client.List(ctx, &neighbours, client.InNamespace(near), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	unusable := placementRefusal(drpc, target, neighbours.Items)
	refuse(cmp.Or(unusable, decide.SelectorClash(drpc, facts.Namespace, neighbours.Items)))
	facts.Placement = decide.Placement{Usable: unusable.IsZero(), Decided: target.Decided()}
	if protection := drpc.Status.Protection; protection != nil && protection.Live == nil {
		return target, r.observeFit(ctx, facts, target)
	}
	return target, nil
}

func placementRefusal(drpc *dr.DRPlacementControl, target placement.Placement, neighbours []dr.DRPlacementControl) conditions.Condition {
	kind, name := target.Kind(), target.Object().GetName()
	if missing := target.HandOver(); missing != "" {
		return conditions.Stalled(dr.ReasonPlacementNotHandedOver, "%s %q is not handed over: %s", kind, name, missing)
	}
	if target.Wanted() > 1 {
		return conditions.Stalled(dr.ReasonPlacementNotUsable, "%s %q asks for %d clusters: make it ask for one", kind, name, target.Wanted())
	}
	for _, other := range neighbours {
		ref := other.Spec.PlacementRef
		if other.Namespace != drpc.Namespace || other.Name == drpc.Name || ref.Name != name || cmp.Or(ref.Kind, kind) != kind {
			continue
		}
		// The annotation can be lost when a GitOps tool replaces the placement.
		owner := placement.Owner(target)
		if owner == other.Name || (owner != drpc.Name && other.Status.Protection != nil && drpc.Status.Protection == nil) {
			return conditions.Stalled(dr.ReasonPlacementInUse, "%s %q belongs to DRPlacementControl %q: delete one of the two", kind, name, other.Name)
		}
	}
	return conditions.Condition{}
}

func (r *reconciler) observeFit(ctx context.Context, facts *decide.Facts, target placement.Placement) error {
	for _, name := range fleet.ClustersOf(facts.DRPC) {
		var cluster clusterv1.ManagedCluster
		if err := r.client.Get(ctx, client.ObjectKey{Name: name}, &cluster); client.IgnoreNotFound(err) != nil {
			return err
		}
		fits, err := target.Fits(ctx, r.client, &cluster)
		if constraint, bad := errors.AsType[*placement.ConstraintError](err); bad {
			facts.Placement.Unschedulable = constraint.Cause
		} else if err != nil {
			return err
		}
		if fits {
			facts.Placement.Fitting = append(facts.Placement.Fitting, name)
		}
	}
	return nil
}
