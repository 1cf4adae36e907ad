package drpc

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drcluster"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/placement"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	specvalidation "github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// observe gathers the facts. The placement is nil if it does not exist.
func (r *reconciler) observe(ctx context.Context, drpc *dr.DRPlacementControl) (decide.Facts, placement.Placement, error) {
	facts := decide.Facts{DRPC: drpc, Admin: r.admins.IsAdmin(drpc.Namespace), Now: time.Now(), RandomID: randomID(), Clusters: map[string]decide.Cluster{}}
	facts.Requesters = decide.Requesters{
		Protection: r.signer.Of(drpc, requester.Object), Action: r.signer.Of(drpc, requester.Action),
		Rollback: r.signer.Of(drpc, requester.Rollback), Policy: r.signer.Of(drpc, requester.Policy),
	}
	if err := r.observePolicy(ctx, &facts); err != nil {
		return facts, nil, err
	}
	for _, name := range fleet.ClustersOf(drpc) {
		cluster, err := r.observeCluster(ctx, drpc, name)
		if err != nil {
			return facts, nil, err
		}
		facts.Clusters[name] = cluster
	}
	if err := r.observeDamage(ctx, &facts); err != nil {
		return facts, nil, err
	}
	if err := r.observeNamespaces(ctx, &facts); err != nil {
		return facts, nil, err
	}
	target, err := r.observePlacement(ctx, &facts)
	return facts, target, err
}

func randomID() string {
	var id [6]byte
	_, _ = rand.Read(id[:]) // It never fails.
	return hex.EncodeToString(id[:])
}

// observePolicy requires a usable DRPolicy only until the ledger has its own copy.
func (r *reconciler) observePolicy(ctx context.Context, facts *decide.Facts) error {
	name, policy := facts.DRPC.Spec.DRPolicyRef.Name, &dr.DRPolicy{}
	err := r.client.Get(ctx, client.ObjectKey{Name: name}, policy)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	var refusal conditions.Condition
	switch validated := meta.FindStatusCondition(policy.Status.Conditions, dr.ConditionValidated); {
	case apierrors.IsNotFound(err):
		refusal = conditions.Stalled(dr.ReasonPolicyNotFound, "DRPolicy %q does not exist: create it", name)
	case policy.DeletionTimestamp != nil:
		refusal = conditions.Stalled(dr.ReasonPolicyNotValid, "DRPolicy %q is being deleted: use another", name)
	case validated == nil || validated.Status == metav1.ConditionUnknown || validated.ObservedGeneration != policy.Generation:
		refusal = conditions.False(dr.ReasonPolicyNotValid, "waiting for the DRPolicy to be validated")
	case validated.Status != metav1.ConditionTrue:
		refusal = conditions.Stalled(dr.ReasonPolicyNotValid, "DRPolicy %q is not usable: %s", name, validated.Message)
	default:
		facts.Policy = policy
	}
	if facts.PolicyProblem = refusal; facts.DRPC.Status.Protection == nil {
		facts.Refusal = cmp.Or(facts.Refusal, refusal)
	}
	return nil
}

func (r *reconciler) observeCluster(ctx context.Context, drpc *dr.DRPlacementControl, name string) (decide.Cluster, error) {
	var (
		managed      clusterv1.ManagedCluster
		site         dr.DRCluster
		sent, report dr.VolumeReplicationGroup
	)
	for _, object := range []client.Object{&managed, &site} {
		if err := r.client.Get(ctx, client.ObjectKey{Name: name}, object); client.IgnoreNotFound(err) != nil {
			return decide.Cluster{}, err
		}
	}
	delivery, err := ocm.Sent(ctx, r.client, channel(drpc, name), &sent)
	if err != nil {
		return decide.Cluster{}, err
	}
	answer, err := ocm.Read(ctx, r.client, channel(drpc, name), &report)
	if err != nil {
		return decide.Cluster{}, err
	}
	watched, err := ocm.Watched(ctx, r.client, channel(drpc, name))
	if err != nil {
		return decide.Cluster{}, err
	}
	cluster := decide.Cluster{
		Ready:     meta.IsStatusConditionTrue(managed.Status.Conditions, lifeboatv1.ConditionAgentReady),
		Silence:   fleet.SilenceOf(&managed),
		LinkFault: fleet.LinkFault(&managed),
		Lost:      site.Spec.Lost,
		Fenced:    site.Fenced(), Fencing: site.MayBeFenced(),
		CIDRProblem:    drcluster.CIDRProblem(&site),
		WorkGeneration: delivery.Generation,
		Refused:        delivery.Failure,
		Absent:         answer.State == ocm.Absent,
		ViewFailure:    answer.Failure,
		Watched:        watched,
	}
	if delivery.Exists {
		cluster.Sent = &sent.Spec
	}
	if answer.State == ocm.Present {
		cluster.Report = &report
	}
	return cluster, nil
}

// +kubebuilder:rbac:groups=argoproj.io,resources=applicationsets,verbs=list

// observeNamespaces finds the application's namespace, and refuses any that the object may not reach.
func (r *reconciler) observeNamespaces(ctx context.Context, facts *decide.Facts) (err error) {
	drpc := facts.DRPC
	switch named := drpc.Annotations[dr.AppNamespaceAnnotation]; {
	case drpc.Status.Protection != nil:
		facts.Namespace = drpc.Status.Protection.Namespace
	case len(drpc.Spec.ProtectedNamespaces) > 0:
	case named == "" && r.admins.IsReserved(drpc.Namespace):
		// Protection would begin for good in the wrong namespace, and the placement would then start the application on blank volumes.
		facts.OutOfReach = conditions.Stalled(dr.ReasonNamespaceNotAllowed, "%[1]s is not an admin namespace, so this would protect only %[1]s itself: "+
			"set the annotation %[2]s to %[1]s if that is meant, or %[3]s", drpc.Namespace, dr.AppNamespaceAnnotation, tenancy.Remedy(drpc.Namespace))
	case named == "" && facts.Admin:
		var argo bool
		if facts.Namespace, argo, err = r.argoDestination(ctx, drpc); err != nil {
			return err
		}
		if argo && facts.Namespace == "" {
			facts.Refusal = cmp.Or(facts.Refusal, conditions.Stalled(dr.ReasonNamespaceNotFound, "no ApplicationSet in this namespace follows "+
				"the placement: create it, or name the application's namespace in the annotation %s", dr.AppNamespaceAnnotation))
		}
	default:
		facts.Namespace = named
	}
	reached := slices.DeleteFunc(append([]string{facts.Namespace}, drpc.Spec.ProtectedNamespaces...), func(name string) bool { return name == "" })
	for _, name := range reached {
		facts.Refusal = cmp.Or(facts.Refusal, r.namespaceRefusal(drpc, name))
		if name != drpc.Namespace && !facts.Admin && len(validation.IsDNS1123Label(name)) == 0 {
			facts.OutOfReach = cmp.Or(facts.OutOfReach, outOfReach(drpc, name))
		}
	}
	if faults := specvalidation.Recipe(drpc.Spec.KubeObjectProtection, specvalidation.Tenant(r.admins, drpc.Namespace)); len(faults) > 0 {
		facts.Refusal = cmp.Or(facts.Refusal, conditions.Stalled(dr.ReasonInvalidSpec, "%s", faults))
	}
	return nil
}

func outOfReach(drpc *dr.DRPlacementControl, name string) conditions.Condition {
	if drpc.Status.Protection != nil {
		return conditions.Stalled(dr.ReasonNamespaceNotAllowed, "%s is no longer an admin namespace, so the application in %s is left as it is and can't be moved: %s",
			drpc.Namespace, name, tenancy.Remedy(drpc.Namespace))
	}
	return conditions.Stalled(dr.ReasonNamespaceNotAllowed, "an object in namespace %s reaches only that namespace, and not %s: "+
		"create it there, or in an admin namespace, or %s", drpc.Namespace, name, tenancy.Remedy(drpc.Namespace))
}

func (r *reconciler) namespaceRefusal(drpc *dr.DRPlacementControl, name string) conditions.Condition {
	switch {
	case len(validation.IsDNS1123Label(name)) > 0:
		return conditions.Stalled(dr.ReasonNamespaceNotFound, "%.80q is not the name of a namespace: set the annotation %s to the application's",
			name, dr.AppNamespaceAnnotation)
	case drpc.Spec.ProtectsObjects() && (strings.HasPrefix(name, "kube-") || name == r.namespace):
		return conditions.Stalled(dr.ReasonNamespaceNotAllowed, "a failover would stop and remove all of namespace %s, which its cluster needs: leave it out", name)
	default:
		return conditions.Condition{}
	}
}

// argoDestination is where the ApplicationSet that follows the placement deploys to. It also says whether the hub has Argo CD.
func (r *reconciler) argoDestination(ctx context.Context, drpc *dr.DRPlacementControl) (namespace string, argo bool, _ error) {
	var sets unstructured.UnstructuredList
	sets.SetGroupVersionKind(schema.GroupVersionKind{Group: "argoproj.io", Version: "v1alpha1", Kind: "ApplicationSetList"})
	if err := r.live.List(ctx, &sets, client.InNamespace(drpc.Namespace)); meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return "", false, nil
	} else if err != nil {
		return "", true, fmt.Errorf("listing ApplicationSets: %w", err)
	}
	for _, set := range sets.Items {
		generators, _, _ := unstructured.NestedSlice(set.Object, "spec", "generators")
		if follows(generators, drpc.Spec.PlacementRef.Name) {
			namespace, _, _ = unstructured.NestedString(set.Object, "spec", "template", "spec", "destination", "namespace")
			return namespace, true, nil
		}
	}
	return "", true, nil
}

func follows(generators []any, placement string) bool {
	return slices.ContainsFunc(generators, func(entry any) bool {
		generator, _ := entry.(map[string]any)
		labelled, _, _ := unstructured.NestedString(generator, "clusterDecisionResource", "labelSelector", "matchLabels", clusterv1beta1.PlacementLabel)
		named, _, _ := unstructured.NestedString(generator, "clusterDecisionResource", "name")
		matrix, _, _ := unstructured.NestedSlice(generator, "matrix", "generators")
		merge, _, _ := unstructured.NestedSlice(generator, "merge", "generators")
		return labelled == placement || named == placement || follows(append(matrix, merge...), placement)
	})
}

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
	for _, name := range dr.ClusterNames(facts.DRPC.Status.Protection.Clusters) {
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
