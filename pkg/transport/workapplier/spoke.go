package workapplier

import (
	"context"
	"errors"
	"maps"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/pkg/transport/watch"
)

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
