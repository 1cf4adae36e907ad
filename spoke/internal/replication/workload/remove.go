package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

// Removable reports whether Remove deletes the object. Whatever holds data stays,
// and so does what Kubernetes would only make again.
func Removable(item resources.Item) bool {
	return item.Namespace != "" && !slices.Contains(dataKinds, item.GroupKind()) && (item.Kind != "ServiceAccount" || item.Name != "default")
}

// Remove deletes a stopped copy's objects, which a recovery point must hold already.
func (s Stopper) Remove(ctx context.Context, c Copy, doomed []resources.Item) error {
	var finished []client.Object
	for _, namespace := range c.Namespaces {
		found, err := s.finished(ctx, c, namespace)
		if err == nil {
			err = s.spare(ctx, c, namespace, ownersAmong(doomed, found))
		}
		if err != nil {
			return err
		}
		finished = append(finished, found...)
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
	for _, object := range finished {
		failures = append(failures, client.IgnoreNotFound(s.Client.Delete(ctx, object, client.PropagationPolicy(metav1.DeletePropagationBackground))))
	}
	return errors.Join(failures...)
}

func isCustom(item resources.Item) bool { return !scheme.Scheme.IsGroupRegistered(item.Group) }

// forget deletes a custom resource without its finalizers. The application lives
// on elsewhere, so its operator must not tear down what it has outside the cluster.
func (s Stopper) forget(ctx context.Context, item resources.Item) error {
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

// finished lists the Jobs and pods that no point holds. They would keep their namesakes from starting here.
func (s Stopper) finished(ctx context.Context, c Copy, namespace string) (found []client.Object, _ error) {
	var pods corev1.PodList
	workloads, err := s.workloads(ctx, namespace)
	err = errors.Join(err, s.Live.List(ctx, &pods, client.InNamespace(namespace)))
	take := func(object client.Object, finished bool) {
		if finished && c.selects(object) && object.GetLabels()[moverlabels.OwnerLabel] == "" {
			found = append(found, object)
		}
	}
	for _, w := range workloads {
		take(w.Unstructured, w.finished())
	}
	for i := range pods.Items {
		take(&pods.Items[i], ended(&pods.Items[i]))
	}
	return found, err
}

func ownersAmong(doomed []resources.Item, finished []client.Object) sets.Set[types.UID] {
	owners := sets.New[types.UID]()
	for _, object := range doomed {
		owners.Insert(object.UID)
	}
	for _, object := range finished {
		owners.Insert(object.GetUID())
	}
	return owners
}
