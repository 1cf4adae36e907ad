package drpc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// +kubebuilder:rbac:groups=argoproj.io,resources=applicationsets,verbs=list

// observeNamespaces finds the application's namespace, and refuses any that the object may not reach.
func (r *reconciler) observeNamespaces(ctx context.Context, facts *decide.Facts) (err error) {
	drpc, admin := facts.DRPC, r.admins.IsAdmin(facts.DRPC.Namespace)
	switch named := drpc.Annotations[dr.AppNamespaceAnnotation]; {
	case drpc.Status.Protection != nil:
		facts.Namespace = drpc.Status.Protection.Namespace
	case len(drpc.Spec.ProtectedNamespaces) > 0:
	case named == "" && admin:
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
	}
	return nil
}

func (r *reconciler) namespaceRefusal(drpc *dr.DRPlacementControl, name string) conditions.Condition {
	switch {
	case len(validation.IsDNS1123Label(name)) > 0:
		return conditions.Stalled(dr.ReasonNamespaceNotFound, "%.80q is not the name of a namespace: set the annotation %s to the application's",
			name, dr.AppNamespaceAnnotation)
	case name != drpc.Namespace && !r.admins.IsAdmin(drpc.Namespace):
		return conditions.Stalled(dr.ReasonNamespaceNotAllowed, "an object in namespace %s reaches only that namespace, and not %s: "+
			"create it there, or in an admin namespace", drpc.Namespace, name)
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
