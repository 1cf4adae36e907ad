package uninstall

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// RemoveFinalizers removes our finalizers from all objects of the given kinds. It skips kinds that the cluster does not have.
func RemoveFinalizers(ctx context.Context, api client.Client, kinds []schema.GroupKind, ours func(finalizer string) bool, options ...client.ListOption) error {
	for _, kind := range kinds {
		mapping, err := api.RESTMapper().RESTMapping(kind)
		if meta.IsNoMatchError(err) {
			continue
		} else if err != nil {
			return err
		}
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(mapping.GroupVersionKind)
		if err := api.List(ctx, &list, options...); err != nil {
			return err
		}
		for _, object := range list.Items {
			if !slices.ContainsFunc(object.Finalizers, ours) {
				continue
			}
			if err := removeFinalizers(ctx, api, mapping.GroupVersionKind, client.ObjectKeyFromObject(&object), ours); err != nil {
				return fmt.Errorf("remove the finalizer of %s %s: %w", kind.Kind, client.ObjectKeyFromObject(&object), err)
			}
		}
	}
	return nil
}

func removeFinalizers(ctx context.Context, api client.Client, kind schema.GroupVersionKind, key client.ObjectKey, ours func(string) bool) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(kind)
		if err := api.Get(ctx, key, object); err != nil {
			return err
		}
		// The optimistic lock preserves a finalizer that someone else adds meanwhile.
		patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
		object.Finalizers = slices.DeleteFunc(object.Finalizers, ours)
		return api.Patch(ctx, object, patch)
	}))
}
