package clusteragent

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=clusterinventories,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=namespaces;nodes;persistentvolumeclaims,verbs=get;list;watch
// +kubebuilder:rbac:groups=storage.k8s.io,resources=storageclasses,verbs=get;list;watch

type inventoryReconciler struct {
	client   client.Client
	reporter *controller.Reporter
}

// SetupInventory adds the controller that keeps the ClusterInventory current.
func SetupInventory(mgr manager.Manager) error {
	wake := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{{}} })
	return controller.New(mgr, "inventory").
		Watches(&lifeboatv1.ClusterInventory{}, wake).
		Watches(&corev1.Namespace{}, wake).
		Watches(&storagev1.StorageClass{}, wake).
		Watches(&corev1.Node{}, wake, builder.WithPredicates(addressesChanged)).
		Watches(&corev1.PersistentVolumeClaim{}, claimsChanged).
		Complete(inventoryReconciler{mgr.GetClient(), controller.NewReporter(mgr, "lifeboat-agent", controller.EventsOnly)})
}

func (r inventoryReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	inventory := &lifeboatv1.ClusterInventory{ObjectMeta: metav1.ObjectMeta{Name: lifeboatv1.ClusterInventoryName}}
	return r.reporter.Finish(ctx, inventory, 0, r.update(ctx, inventory))
}

func (r inventoryReconciler) update(ctx context.Context, inventory *lifeboatv1.ClusterInventory) error {
	var (
		namespaces corev1.NamespaceList
		classes    storagev1.StorageClassList
		nodes      corev1.NodeList
		claims     corev1.PersistentVolumeClaimList
	)
	for _, list := range []client.ObjectList{&namespaces, &classes, &nodes, &claims} {
		if err := r.client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
	}
	_, err := controllerutil.CreateOrUpdate(ctx, r.client, inventory, func() error {
		inventory.Status = inventoryOf(namespaces.Items, classes.Items)
		inventory.Status.Nodes, inventory.Status.Claims = nodesOf(nodes.Items), claimsOf(claims.Items, inventory.Status.Namespaces)
		return nil
	})
	return err
}

func inventoryOf(namespaces []corev1.Namespace, classes []storagev1.StorageClass) (inventory lifeboatv1.Inventory) {
	for i := range namespaces {
		// A backup must not take a drill's copy for the application, or run hooks and movers in it.
		if namespaces[i].DeletionTimestamp == nil && namespaces[i].Labels[lifeboatv1.LabelDrill] == "" {
			inventory.Namespaces = append(inventory.Namespaces, namespaces[i].Name)
			if lifeboatv1.Excluded(&namespaces[i]) {
				inventory.ExcludedNamespaces = append(inventory.ExcludedNamespaces, namespaces[i].Name)
			}
		}
	}
	for i := range classes {
		inventory.StorageClasses = append(inventory.StorageClasses, classes[i].Name)
	}
	slices.Sort(inventory.Namespaces)
	slices.Sort(inventory.ExcludedNamespaces)
	slices.Sort(inventory.StorageClasses)
	return inventory
}

func nodesOf(nodes []corev1.Node) (all []lifeboatv1.Node) {
	for i := range nodes {
		byType := map[corev1.NodeAddressType][]string{}
		for _, address := range nodes[i].Status.Addresses {
			byType[address.Type] = append(byType[address.Type], address.Address)
		}
		node := lifeboatv1.Node{Name: nodes[i].Name, Addresses: byType[corev1.NodeInternalIP]}
		if len(node.Addresses) == 0 {
			node.Addresses = byType[corev1.NodeExternalIP]
		}
		all = append(all, node)
	}
	slices.SortFunc(all, func(a, b lifeboatv1.Node) int { return cmp.Compare(a.Name, b.Name) })
	return all
}

var addressesChanged = predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
	before, _ := e.ObjectOld.(*corev1.Node)
	after, _ := e.ObjectNew.(*corev1.Node)
	return !slices.Equal(before.Status.Addresses, after.Status.Addresses)
}}
