// Package applier applies one cluster's ManifestWorks over a direct link, as a
// klusterlet would. It is not internal because the lab's stand-in klusterlet runs it too.
package applier

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/lifeboat-dr/lifeboat/pkg/control"
	"github.com/lifeboat-dr/lifeboat/pkg/follow"
)

// +kubebuilder:rbac:groups=work.open-cluster-management.io,resources=manifestworks/status,verbs=update

// unwatchedRetry paces a work with an object that the link cannot watch.
const unwatchedRetry = 10 * time.Second

type applier struct {
	hub, spoke cluster.Cluster
	follower   *follow.Follower
}

// Serve applies the works in the cluster's namespace until ctx ends.
func Serve(ctx context.Context, hub, spoke cluster.Cluster, clusterName string) error {
	loop := control.NewLoop()
	works := control.Subject{Informers: hub.GetCache(), Kind: &workv1.ManifestWork{}, Namespace: clusterName}
	return loop.Run(ctx, "work", works, &applier{hub: hub, spoke: spoke, follower: follow.New(spoke, loop.Wake)})
}

// Reconcile takes the caches' word only that there is nothing to do. Every write
// rests on a live read of the work, so an older order never replaces a newer.
func (a *applier) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	work := &workv1.ManifestWork{}
	if a.hub.GetClient().Get(ctx, request.NamespacedName, work) == nil && a.settled(ctx, work) {
		return reconcile.Result{}, nil
	}
	work = &workv1.ManifestWork{}
	if err := a.hub.GetAPIReader().Get(ctx, request.NamespacedName, work); err != nil {
		if apierrors.IsNotFound(err) {
			a.follower.Forget(request.NamespacedName)
		}
		return control.Result(0, client.IgnoreNotFound(err))
	}
	if work.DeletionTimestamp != nil {
		return control.Result(a.finalize(ctx, work))
	}
	return control.Result(a.apply(ctx, work))
}

// settled spares both API servers when only an object's status has changed.
func (a *applier) settled(ctx context.Context, work *workv1.ManifestWork) bool {
	items := parse(work, a.spoke.GetRESTMapper())
	if work.DeletionTimestamp != nil || !isApplied(work) || len(leftovers(work, items)) > 0 || a.follow(ctx, work, items, nil) != nil {
		return false
	}
	for _, it := range items {
		if it.err != nil {
			return false
		}
		if it.createOnly {
			continue
		}
		if watched, err := it.ref().Read(ctx, a.spoke.GetCache()); err != nil || watched == nil || updated(watched, it.object) != nil {
			return false
		}
	}
	return true
}

func (a *applier) follow(ctx context.Context, work *workv1.ManifestWork, items []item, doomed []workv1.ManifestCondition) error {
	var refs []follow.Ref
	for _, it := range items {
		if it.err == nil && !it.createOnly {
			refs = append(refs, it.ref())
		}
	}
	for _, entry := range doomed {
		refs = append(refs, refOf(entry.ResourceMeta))
	}
	return a.follower.Follow(ctx, client.ObjectKeyFromObject(work), refs...)
}

func (a *applier) apply(ctx context.Context, work *workv1.ManifestWork) (again time.Duration, err error) {
	items := parse(work, a.spoke.GetRESTMapper())
	dropped := leftovers(work, items)
	if err := a.hold(ctx, work, len(owned(items))+len(dropped) > 0); err != nil {
		return 0, err
	}
	if a.follow(ctx, work, items, dropped) != nil {
		again = unwatchedRetry
	}
	var refusals []error
	for i := range items {
		it := &items[i]
		if it.err == nil {
			it.err = a.put(ctx, it)
		}
		if it.err != nil && !isRefusal(it.err) {
			return 0, it.err
		}
		refusals = append(refusals, it.err)
	}
	remaining, err := a.remove(ctx, dropped)
	return again, errors.Join(append(refusals, err, a.report(ctx, work, items, remaining))...)
}

// finalize lets the work go once all that it owns is gone from the spoke.
func (a *applier) finalize(ctx context.Context, work *workv1.ManifestWork) (again time.Duration, err error) {
	if !controllerutil.ContainsFinalizer(work, workv1.ManifestWorkFinalizer) {
		return 0, nil
	}
	items := parse(work, a.spoke.GetRESTMapper())
	for _, it := range items {
		if it.err != nil && !isRefusal(it.err) {
			return 0, it.err
		}
	}
	doomed := append(owned(items), leftovers(work, items)...)
	if a.follow(ctx, work, nil, doomed) != nil {
		again = unwatchedRetry
	}
	if remaining, err := a.remove(ctx, doomed); len(remaining) > 0 {
		return again, err
	}
	return 0, client.IgnoreNotFound(a.hold(ctx, work, false))
}

// hold keeps the finalizer only on a work that has something to delete, so that
// a dead cluster blocks no other.
func (a *applier) hold(ctx context.Context, work *workv1.ManifestWork, held bool) error {
	change := controllerutil.RemoveFinalizer
	if held {
		change = controllerutil.AddFinalizer
	}
	if !change(work, workv1.ManifestWorkFinalizer) {
		return nil
	}
	return a.hub.GetClient().Update(ctx, work)
}

func (a *applier) report(ctx context.Context, work *workv1.ManifestWork, items []item, remaining []workv1.ManifestCondition) error {
	status := statusOf(work, items, remaining)
	if equality.Semantic.DeepEqual(status, work.Status) {
		return nil
	}
	work.Status = status
	return client.IgnoreNotFound(a.hub.GetClient().Status().Update(ctx, work))
}
