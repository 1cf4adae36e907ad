// Package placement reads and writes the decision of a Placement or a
// PlacementRule that was handed over to a DRPlacementControl.
package placement

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// +kubebuilder:rbac:groups=apps.open-cluster-management.io,resources=placementrules,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=apps.open-cluster-management.io,resources=placementrules/status,verbs=patch
// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=placements,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=placementdecisions,verbs=get;list;watch;create
// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=placementdecisions/status,verbs=update
// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=managedclustersets,verbs=get;list;watch

// The kinds of placement.
const (
	KindRule      = "PlacementRule"
	KindPlacement = "Placement"
)

// ErrNotFound means that no placement of that kind and name exists.
var ErrNotFound = errors.New("placement not found")

// ConstraintError says why a placement's constraints can't be evaluated.
type ConstraintError struct{ Cause string }

func (e *ConstraintError) Error() string { return e.Cause }

// Placement is either kind of placement, as it was read.
type Placement interface {
	Object() client.Object
	Kind() string
	// HandOver says what is missing for the placement to be handed over, or nothing.
	HandOver() string
	// Wanted is how many clusters the placement asks for, or zero if it doesn't say.
	Wanted() int32
	// Decided lists the clusters that the decision names.
	Decided() []string
	// Fits reports whether a cluster meets the placement's constraints.
	Fits(ctx context.Context, c client.Reader, cluster *clusterv1.ManagedCluster) (bool, error)
	// Decide makes the decision name one cluster, or none if that is empty.
	Decide(ctx context.Context, c client.Client, cluster string) error
}

// Get reads the placement that ref names. Without a kind, a PlacementRule comes first.
func Get(ctx context.Context, c client.Reader, namespace string, ref corev1.ObjectReference) (Placement, error) {
	key := client.ObjectKey{Namespace: namespace, Name: ref.Name}
	for _, kind := range []struct {
		name string
		get  func(context.Context, client.Reader, client.ObjectKey) (Placement, error)
	}{{KindRule, getRule}, {KindPlacement, getOCM}} {
		if ref.Kind != "" && ref.Kind != kind.name {
			continue
		}
		found, err := kind.get(ctx, c, key)
		if err == nil {
			return found, nil
		}
		if !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			return nil, fmt.Errorf("reading %s %s: %w", kind.name, key, err)
		}
	}
	return nil, ErrNotFound
}

// Owner names the DRPlacementControl that has claimed the placement, if any.
func Owner(p Placement) string {
	return p.Object().GetAnnotations()[dr.DRPCNameAnnotation]
}

// SetOwner claims the placement, or gives it up if owner is empty. It fails if
// the placement has changed since it was read, so two claims never both succeed.
func SetOwner(ctx context.Context, c client.Client, p Placement, owner string) error {
	object := p.Object()
	before, _ := object.DeepCopyObject().(client.Object)
	annotations := object.GetAnnotations()
	if owner == "" {
		delete(annotations, dr.DRPCNameAnnotation)
		delete(annotations, dr.DRPCNamespaceAnnotation)
	} else {
		annotations = labels.Merge(annotations, labels.Set{dr.DRPCNameAnnotation: owner, dr.DRPCNamespaceAnnotation: object.GetNamespace()})
	}
	object.SetAnnotations(annotations)
	return c.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}
