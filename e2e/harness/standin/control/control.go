// Package control is the controller wiring that the stand-ins share.
package control

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Backoff keeps retries close together, so that a stand-in never adds to a measured recovery.
func Backoff[T comparable]() workqueue.TypedRateLimiter[T] {
	return workqueue.NewTypedItemExponentialFailureRateLimiter[T](5*time.Millisecond, 2*time.Second)
}

// New starts to build a controller.
func New(mgr ctrl.Manager, name string, workers int) *ctrl.Builder {
	return ctrl.NewControllerManagedBy(mgr).Named(name).WithOptions(controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             Backoff[reconcile.Request](),
	})
}

// Outcome ends a reconciliation. One that read a stale cache is repeated without a line in the log.
func Outcome(err error) (reconcile.Result, error) {
	if apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: 20 * time.Millisecond}, nil
	}
	return reconcile.Result{}, err
}

// Ensure creates those of the objects that do not exist.
func Ensure(ctx context.Context, c client.Client, objects ...client.Object) error {
	for _, object := range objects {
		if err := c.Create(ctx, object); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("create %T %s: %w", object, object.GetName(), err)
		}
	}
	return nil
}

// Edit patches what change does to object, under an optimistic lock. Change reports whether it did anything.
func Edit(ctx context.Context, c client.Client, object client.Object, change func() bool) error {
	before, _ := object.DeepCopyObject().(client.Object)
	if !change() {
		return nil
	}
	return c.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// Addon is a part of a stand-in that needs CRDs which a site may get late or never.
type Addon struct {
	Name string
	// Resources are the custom resources that must be served.
	Resources []schema.GroupVersionResource
	// Objects are created whenever the CRDs appear.
	Objects func() []client.Object
	// Start is called once, the first time they do.
	Start func() error
}

// Register makes mgr start the add-on once its CRDs are established.
func (a Addon) Register(mgr ctrl.Manager) error {
	started := false
	return New(mgr, a.Name, 1).For(&apiextensionsv1.CustomResourceDefinition{}).Complete(
		reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			if served, err := a.served(ctx, mgr); !served {
				return reconcile.Result{}, err
			}
			if err := Ensure(ctx, mgr.GetClient(), a.Objects()...); err != nil || started {
				return reconcile.Result{}, err
			}
			err := a.Start()
			started = err == nil
			return reconcile.Result{}, err
		}))
}

func (a Addon) served(ctx context.Context, mgr ctrl.Manager) (bool, error) {
	for _, resource := range a.Resources {
		var crd apiextensionsv1.CustomResourceDefinition
		if err := mgr.GetClient().Get(ctx, client.ObjectKey{Name: resource.GroupResource().String()}, &crd); err != nil {
			return false, client.IgnoreNotFound(err)
		}
		if !apihelpers.IsCRDConditionTrue(&crd, apiextensionsv1.Established) {
			return false, nil
		}
		// Discovery follows a moment later, and a watch that misses it waits ten seconds.
		kind := schema.GroupKind{Group: resource.Group, Kind: crd.Spec.Names.Kind}
		if _, err := mgr.GetRESTMapper().RESTMapping(kind, resource.Version); err != nil {
			return false, err
		}
	}
	return true, nil
}
