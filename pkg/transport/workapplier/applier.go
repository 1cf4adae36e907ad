// Package workapplier applies one cluster's ManifestWorks over a direct link, as a
// klusterlet would. It is not internal because the lab's stand-in klusterlet runs it too.
package workapplier

import (
	"context"
	"errors"
	"maps"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/watch"
)

// unwatchedRetry is how often a work is applied again if one of its objects cannot be watched.
const unwatchedRetry = 10 * time.Second

type applier struct {
	hub     client.Client
	liveHub client.Reader
	spoke   cluster.Cluster
	tracker *watch.Tracker
}

// Serve applies the works in the cluster's namespace until ctx ends.
func Serve(ctx context.Context, hub, spoke cluster.Cluster, clusterName string) error {
	loop := controller.NewLoop()
	works := controller.Source{Informers: hub.GetCache(), Kind: &workv1.ManifestWork{}, Namespace: clusterName}
	expectations := controller.NewExpectations(hub.GetClient(), works.Kind)
	a := &applier{hub: expectations, liveHub: hub.GetAPIReader(), spoke: spoke, tracker: watch.New(spoke, loop.Enqueue)}
	reporter := controller.NewReporter(hub, "lifeboat-work-applier", controller.ConditionReconciled)
	return loop.Run(ctx, "work", works, expectations.Await(controller.Reconciler(reporter, a.reconcile, a.tracker.Forget)))
}

// reconcile trusts the caches only if they say that the spoke needs no change. Every write to the
// spoke follows a live read of the work, so an older order never replaces a newer one.
func (a *applier) reconcile(ctx context.Context, cached *workv1.ManifestWork) (time.Duration, error) {
	if items := parse(cached, a.spoke.GetRESTMapper()); a.settled(ctx, cached, items) {
		return 0, a.report(ctx, cached, items, nil)
	}
	work := &workv1.ManifestWork{}
	if err := a.liveHub.Get(ctx, client.ObjectKeyFromObject(cached), work); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if work.ManagedFields = nil; work.DeletionTimestamp != nil {
		return a.finalize(ctx, work)
	}
	return a.apply(ctx, work)
}

// settled reports whether the caches show that the work is fully applied. That saves two live reads when only an object's
// status has changed.
func (a *applier) settled(ctx context.Context, work *workv1.ManifestWork, items []item) bool {
	if work.DeletionTimestamp != nil || !alreadyApplied(work, statusOf(work, items, nil)) || a.track(ctx, work, items, nil) != nil {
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

func (a *applier) track(ctx context.Context, work *workv1.ManifestWork, items []item, toDelete []workv1.ManifestCondition) error {
	var refs []watch.Ref
	for _, it := range items {
		if it.err == nil && !it.createOnly {
			refs = append(refs, it.ref())
		}
	}
	for _, entry := range toDelete {
		refs = append(refs, refOf(entry.ResourceMeta))
	}
	return a.tracker.Track(ctx, client.ObjectKeyFromObject(work), refs...)
}

func (a *applier) apply(ctx context.Context, work *workv1.ManifestWork) (requeueAfter time.Duration, err error) {
	items := parse(work, a.spoke.GetRESTMapper())
	dropped := leftovers(work, items)
	if err := a.setFinalizer(ctx, work, len(owned(items))+len(dropped) > 0); err != nil {
		return 0, err
	}
	if a.track(ctx, work, items, dropped) != nil {
		requeueAfter = unwatchedRetry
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
	return requeueAfter, errors.Join(append(refusals, err, a.report(ctx, work, items, remaining))...)
}

// finalize removes the work's finalizer once every object that it owns is gone from the spoke.
func (a *applier) finalize(ctx context.Context, work *workv1.ManifestWork) (requeueAfter time.Duration, err error) {
	if !controllerutil.ContainsFinalizer(work, workv1.ManifestWorkFinalizer) {
		return 0, nil
	}
	items := parse(work, a.spoke.GetRESTMapper())
	for _, it := range items {
		if it.err != nil && !isRefusal(it.err) {
			return 0, it.err
		}
	}
	toDelete := append(owned(items), leftovers(work, items)...)
	if a.track(ctx, work, nil, toDelete) != nil {
		requeueAfter = unwatchedRetry
	}
	if remaining, err := a.remove(ctx, toDelete); len(remaining) > 0 {
		return requeueAfter, err
	}
	return 0, client.IgnoreNotFound(a.setFinalizer(ctx, work, false))
}

// setFinalizer adds or removes the finalizer. Only a work that has something to delete gets it, so that a dead cluster does
// not block the deletion of the others.
func (a *applier) setFinalizer(ctx context.Context, work *workv1.ManifestWork, wanted bool) error {
	change := controllerutil.RemoveFinalizer
	if wanted {
		change = controllerutil.AddFinalizer
	}
	if !change(work, workv1.ManifestWorkFinalizer) {
		return nil
	}
	return a.hub.Update(ctx, work)
}

// report stores the status if it has changed.
func (a *applier) report(ctx context.Context, work *workv1.ManifestWork, items []item, remaining []workv1.ManifestCondition) error {
	status := statusOf(work, items, remaining)
	if equality.Semantic.DeepEqual(status, work.Status) {
		return nil
	}
	work.Status = status
	return client.IgnoreNotFound(a.hub.Status().Update(ctx, work))
}

// put creates the item's object, or updates it under an optimistic lock.
func (a *applier) put(ctx context.Context, it *item) error {
	live, err := it.ref().Read(ctx, a.spoke.GetAPIReader())
	switch {
	case err != nil:
		return err
	case live == nil:
		return a.spoke.GetClient().Create(ctx, it.object.DeepCopy())
	case it.createOnly:
		return nil
	}
	if next := updated(live, it.object); next != nil {
		return a.spoke.GetClient().Update(ctx, next)
	}
	return nil
}

// updated returns live with the manifest's body in place of its own, or nil if
// that changes nothing. Its status and finalizers stay, as do the labels and
// annotations that the manifest does not set.
func updated(live, manifest *unstructured.Unstructured) *unstructured.Unstructured {
	next := live.DeepCopy()
	isBody := func(field string) bool { return field != "metadata" && field != "status" }
	maps.DeleteFunc(next.Object, func(field string, _ any) bool { return isBody(field) })
	for field, value := range manifest.DeepCopy().Object {
		if isBody(field) {
			next.Object[field] = value
		}
	}
	if len(manifest.GetLabels()) > 0 {
		next.SetLabels(labels.Merge(live.GetLabels(), manifest.GetLabels()))
	}
	if len(manifest.GetAnnotations()) > 0 {
		next.SetAnnotations(labels.Merge(live.GetAnnotations(), manifest.GetAnnotations()))
	}
	if equality.Semantic.DeepEqual(live, next) {
		return nil
	}
	return next
}

// remove deletes objects, and returns those that are not known to be gone.
func (a *applier) remove(ctx context.Context, entries []workv1.ManifestCondition) ([]workv1.ManifestCondition, error) {
	var remaining []workv1.ManifestCondition
	var failures []error
	for _, entry := range entries {
		if gone, err := a.delete(ctx, refOf(entry.ResourceMeta)); !gone {
			remaining, failures = append(remaining, entry), append(failures, err)
		}
	}
	return remaining, errors.Join(failures...)
}

func (a *applier) delete(ctx context.Context, ref watch.Ref) (gone bool, err error) {
	live, err := ref.Read(ctx, a.spoke.GetAPIReader())
	switch {
	case err != nil:
		return meta.IsNoMatchError(err), err
	case live == nil:
		return true, nil
	case live.GetDeletionTimestamp() != nil:
		return false, nil
	}
	return false, client.IgnoreNotFound(a.spoke.GetClient().Delete(ctx, live,
		client.Preconditions{UID: new(live.GetUID())}, client.PropagationPolicy(metav1.DeletePropagationBackground)))
}
