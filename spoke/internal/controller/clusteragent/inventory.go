package clusteragent

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=clusterinventories,verbs=get;list;watch;create;update
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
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
	)
	if err := errors.Join(r.client.List(ctx, &namespaces, client.UnsafeDisableDeepCopy), r.client.List(ctx, &classes, client.UnsafeDisableDeepCopy)); err != nil {
		return err
	}
	_, err := controllerutil.CreateOrUpdate(ctx, r.client, inventory, func() error {
		inventory.Status = inventoryOf(namespaces.Items, classes.Items)
		return nil
	})
	return err
}

func inventoryOf(namespaces []corev1.Namespace, classes []storagev1.StorageClass) (inventory lifeboatv1.Inventory) {
	for i := range namespaces {
		// A backup must not take a drill's copy for the application, or run hooks and movers in it.
		if namespaces[i].DeletionTimestamp == nil && namespaces[i].Labels[lifeboatv1.LabelDrill] == "" {
			inventory.Namespaces = append(inventory.Namespaces, namespaces[i].Name)
		}
	}
	for i := range classes {
		inventory.StorageClasses = append(inventory.StorageClasses, classes[i].Name)
	}
	slices.Sort(inventory.Namespaces)
	slices.Sort(inventory.StorageClasses)
	return inventory
}
