package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/mover"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/objects"
)

// dataKinds hold data that a point may not have.
var dataKinds = []schema.GroupKind{
	{Kind: "PersistentVolumeClaim"},
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"},
	{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshot"},
}

// Removable reports whether Remove deletes the object. Whatever holds data stays,
// and so does what Kubernetes would only make again.
func Removable(item objects.Item) bool {
	return item.Namespace != "" && !slices.Contains(dataKinds, item.GroupKind()) && (item.Kind != "ServiceAccount" || item.Name != "default")
}

// Remove deletes a stopped copy's objects, which a recovery point must hold already.
func (s Stopper) Remove(ctx context.Context, c Copy, doomed []objects.Existing) error {
	owners := sets.New[types.UID]()
	for _, object := range doomed {
		owners.Insert(object.UID)
	}
	spared := dataKinds
	if !c.whole() {
		// What an operator generated, such as a password, may lack the selector's labels and so be in no point.
		spared = slices.Concat(spared, []schema.GroupKind{{Kind: "Secret"}, {Kind: "ConfigMap"}})
	}
	for _, namespace := range c.Namespaces {
		for _, kind := range spared {
			if err := s.disown(ctx, kind, namespace, owners); err != nil && !meta.IsNoMatchError(err) {
				return fmt.Errorf("keeping each %s of namespace %s from going with its owner: %w", kind.Kind, namespace, err)
			}
		}
	}
	var failures []error
	// An operator would make again what is deleted before its custom resource.
	for _, custom := range []bool{true, false} {
		for _, object := range doomed {
			if isCustom(object) == custom {
				if err := s.forget(ctx, object); client.IgnoreNotFound(err) != nil {
					failures = append(failures, fmt.Errorf("deleting %s: %w", object.Ref, err))
				}
			}
		}
	}
	for _, namespace := range c.Namespaces {
		failures = append(failures, s.clearFinished(ctx, c, namespace))
	}
	return errors.Join(failures...)
}

func isCustom(item objects.Item) bool { return !scheme.Scheme.IsGroupRegistered(item.Group) }

// forget deletes a custom resource without its finalizers. The application lives
// on elsewhere, so its operator must not tear down what it has outside the cluster.
func (s Stopper) forget(ctx context.Context, item objects.Item) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(item.GroupVersionKind())
		if err := s.Live.Get(ctx, client.ObjectKey{Namespace: item.Namespace, Name: item.Name}, object); err != nil || object.UID != item.UID {
			return err
		}
		if isCustom(item) && len(object.Finalizers) > 0 {
			patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
			object.Finalizers = nil
			if err := s.Client.Patch(ctx, object, patch); err != nil {
				return err
			}
		}
		object.SetGroupVersionKind(item.GroupVersionKind())
		return s.Client.Delete(ctx, object, client.Preconditions{UID: &item.UID, ResourceVersion: new(object.ResourceVersion)},
			client.PropagationPolicy(metav1.DeletePropagationBackground))
	})
}

func (s Stopper) disown(ctx context.Context, kind schema.GroupKind, namespace string, owners sets.Set[types.UID]) error {
	mapping, err := s.Client.RESTMapper().RESTMapping(kind)
	if err != nil {
		return err
	}
	var holders metav1.PartialObjectMetadataList
	holders.SetGroupVersionKind(mapping.GroupVersionKind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := s.Live.List(ctx, &holders, client.InNamespace(namespace)); err != nil {
		return err
	}
	doomed := func(owner metav1.OwnerReference) bool { return owners.Has(owner.UID) }
	for _, holder := range holders.Items {
		if slices.ContainsFunc(holder.OwnerReferences, doomed) {
			holder.SetGroupVersionKind(mapping.GroupVersionKind)
			patch := client.MergeFrom(holder.DeepCopy())
			holder.OwnerReferences = slices.DeleteFunc(holder.OwnerReferences, doomed)
			if err := s.Client.Patch(ctx, &holder, patch); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// clearFinished deletes the Jobs and pods that no point holds. They would keep their namesakes from starting here.
func (s Stopper) clearFinished(ctx context.Context, c Copy, namespace string) error {
	var pods corev1.PodList
	workloads, err := s.workloads(ctx, namespace)
	failures := []error{err, s.Live.List(ctx, &pods, client.InNamespace(namespace))}
	drop := func(object client.Object, finished bool) {
		if finished && c.selects(object) && object.GetLabels()[mover.OwnerLabel] == "" {
			failures = append(failures, client.IgnoreNotFound(s.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))))
		}
	}
	for _, w := range workloads {
		drop(w.Unstructured, w.finished())
	}
	for i := range pods.Items {
		drop(&pods.Items[i], ended(&pods.Items[i]))
	}
	return errors.Join(failures...)
}
