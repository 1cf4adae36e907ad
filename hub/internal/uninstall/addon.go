package uninstall

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=addon.open-cluster-management.io,resources=clustermanagementaddons,resourceNames=lifeboat,verbs=get
// Some clusters, OpenShift among them, let only those change an object's owners who may delete it.
// +kubebuilder:rbac:groups=cluster.open-cluster-management.io,resources=placements,resourceNames=lifeboat-addon,verbs=delete

// The names that the hub's chart gives the add-on and its Placement.
const addOnName, addOnPlacement = "lifeboat", "lifeboat-addon"

var addOnKind = schema.GroupVersionKind{Group: "addon.open-cluster-management.io", Version: "v1alpha1", Kind: "ClusterManagementAddOn"}

// addOnRetry is how often to look for an add-on that does not exist. Its kind is not watched, since a hub may lack it.
const addOnRetry = 30 * time.Second

// SetupAddOn adds the controller that makes the add-on the owner of its Placement, which a chart can't do.
// OCM installs agents for as long as the Placement exists, even while the add-on is being deleted and waits for them to go.
func SetupAddOn(mgr manager.Manager) error {
	ours := predicate.NewPredicateFuncs(func(placement client.Object) bool {
		return placement.GetNamespace() == deploy.Namespace && placement.GetName() == addOnPlacement
	})
	return controller.New(mgr, "addon").
		For(&clusterv1beta1.Placement{}, builder.WithPredicates(ours)).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.EventsOnly), addOnOwner{mgr.GetClient(), mgr.GetAPIReader()}.reconcile))
}

type addOnOwner struct {
	hub  client.Client
	live client.Reader
}

func (r addOnOwner) reconcile(ctx context.Context, placement *clusterv1beta1.Placement) (time.Duration, error) {
	if len(placement.OwnerReferences) > 0 {
		return 0, nil
	}
	var addOn metav1.PartialObjectMetadata
	addOn.SetGroupVersionKind(addOnKind)
	if err := r.live.Get(ctx, client.ObjectKey{Name: addOnName}, &addOn); apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return addOnRetry, nil
	} else if err != nil {
		return 0, err
	}
	patch := client.MergeFromWithOptions(placement.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if err := controllerutil.SetOwnerReference(&addOn, placement, r.hub.Scheme()); err != nil {
		return 0, err
	}
	return 0, r.hub.Patch(ctx, placement, patch)
}
