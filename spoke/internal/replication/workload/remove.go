package workload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// removable reports whether Remove deletes the object. Whatever holds data stays,
// and so does what Kubernetes would only make again.
func removable(item resources.Item) bool {
	return item.Namespace != "" && !slices.Contains(dataKinds, item.GroupKind()) && (item.Kind != "ServiceAccount" || item.Name != "default")
}

// Deletions are watched by listing, since the kinds can be any.
const (
	removalPoll    = 200 * time.Millisecond
	removalTimeout = 30 * time.Second
	// finalizerGrace is how long a rollback waits for a finalizer whose controller may still be running.
	finalizerGrace = 5 * time.Second
)

// Unsaved returns those of the objects that no recovery point holds.
type Unsaved func(context.Context, sets.Set[types.UID]) (sets.Set[types.UID], error)

// Remove deletes the objects of a stopped copy that a recovery point holds, and waits until they have gone.
// Those that were created after the point, or are labelled as excluded or site-local, stay. So does what is not a tenant's to remove.
// inPlace means that the application is down until they have gone, and then comes back on this cluster.
func (s Stopper) Remove(ctx context.Context, c Copy, engine *resources.Engine, selection resources.Selection, unsaved Unsaved, inPlace bool) error {
	selection.Skip = func(item resources.Item) bool { return !removable(item) }
	removed, err := engine.ListRemovable(ctx, selection)
	if err == nil {
		removed, err = s.dispensable(ctx, removed, unsaved)
	}
	if err != nil {
		return err
	}
	excluded, err := engine.StayingKinds(ctx, selection)
	if err == nil {
		err = s.deleteAll(ctx, c, removed, excluded)
	}
	if err == nil {
		err = s.awaitGone(ctx, engine, selection, uidsOf(removed, nil), inPlace)
	}
	if err != nil {
		return err
	}
	return s.AdmitPods(ctx, c)
}

// Spare keeps a copy's data from being collected with its objects, for someone who is about to delete those by hand.
func (s Stopper) Spare(ctx context.Context, c Copy, engine *resources.Engine, selection resources.Selection) error {
	selection.Skip = func(item resources.Item) bool { return !removable(item) }
	present, listErr := engine.List(ctx, selection)
	excluded, err := engine.StayingKinds(ctx, selection)
	if err = cmp.Or(listErr, err); err != nil {
		return err
	}
	for _, namespace := range c.Namespaces {
		err = errors.Join(err, s.orphanData(ctx, c, namespace, uidsOf(present, nil), excluded))
	}
	return err
}

// dispensable returns the objects that a point holds, and those that someone has deleted already.
func (s Stopper) dispensable(ctx context.Context, present []resources.Item, unsaved Unsaved) (found []resources.Item, _ error) {
	inNoPoint, err := unsaved(ctx, uidsOf(present, nil))
	if err != nil {
		return nil, err
	}
	for _, item := range present {
		if inNoPoint.Has(item.UID) {
			object := &metav1.PartialObjectMetadata{}
			object.SetGroupVersionKind(item.GroupVersionKind())
			if err := s.Live.Get(ctx, client.ObjectKey{Namespace: item.Namespace, Name: item.Name}, object); client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			if object.DeletionTimestamp == nil {
				continue
			}
		}
		found = append(found, item)
	}
	return found, nil
}

// awaitGone goes by UID, so it does not wait for what the cluster makes anew by itself.
func (s Stopper) awaitGone(ctx context.Context, engine *resources.Engine, selection resources.Selection, deleted sets.Set[types.UID], inPlace bool) error {
	var lingering error
	began := time.Now()
	err := wait.PollUntilContextTimeout(ctx, removalPoll, removalTimeout, true, func(ctx context.Context) (bool, error) {
		left, err := engine.List(ctx, selection)
		left = slices.DeleteFunc(left, func(object resources.Item) bool { return !deleted.Has(object.UID) })
		if len(left) > 0 {
			lingering = fmt.Errorf("%s is still there: see its finalizers", left[0].Ref)
		}
		if inPlace && time.Since(began) >= finalizerGrace {
			for _, object := range left {
				err = cmp.Or(err, s.dropFinalizers(ctx, object))
			}
		}
		return len(left) == 0, err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return cmp.Or(lingering, err)
	}
	return err
}

// dropFinalizers lets a deleted object go that waits for an operator which was stopped with the application. Points hold
// those finalizers, so they come back with the object.
func (s Stopper) dropFinalizers(ctx context.Context, item resources.Item) error {
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(item.GroupVersionKind())
		if err := s.Live.Get(ctx, client.ObjectKey{Namespace: item.Namespace, Name: item.Name}, object); err != nil || object.UID != item.UID {
			return err
		}
		kept := slices.DeleteFunc(slices.Clone(object.Finalizers), func(name string) bool { return !clustersFinalizer(item.Kind, name) })
		if len(kept) == len(object.Finalizers) {
			return nil
		}
		patch := client.MergeFromWithOptions(object.DeepCopy(), client.MergeFromWithOptimisticLock{})
		object.Finalizers = kept
		return s.Client.Patch(ctx, object, patch)
	}))
}

var (
	kubernetesFinalizer   = regexp.MustCompile(`^([^/]+\.)?kubernetes\.io/`)
	loadBalancerFinalizer = regexp.MustCompile(`(?i)load-?balancer|(^|\.)(k8s\.io|k8s\.aws|amazonaws\.com|gke\.io|gke\.networking\.io)/`)
)

// clustersFinalizer reports whether the controller runs outside the application. A cloud may take minutes to delete a load balancer.
func clustersFinalizer(kind, name string) bool {
	return kubernetesFinalizer.MatchString(name) || (kind == "Service" || kind == "Ingress") && loadBalancerFinalizer.MatchString(name)
}

func (s Stopper) deleteAll(ctx context.Context, c Copy, removed []resources.Item, excluded []schema.GroupKind) error {
	var finished []client.Object
	for _, namespace := range c.Namespaces {
		found, err := s.finished(ctx, c, namespace)
		if err == nil {
			err = s.orphanData(ctx, c, namespace, uidsOf(removed, found), excluded)
		}
		if err != nil {
			return err
		}
		finished = append(finished, found...)
	}
	var failures []error
	// An operator would make again what is deleted before its custom resource.
	for _, custom := range []bool{true, false} {
		for _, object := range removed {
			if rewrite.Custom(object.Group) == custom {
				if err := s.deleteObject(ctx, object); client.IgnoreNotFound(err) != nil {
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

// deleteObject deletes a custom resource without its finalizers. The application lives
// on elsewhere, so its operator must not tear down what it has outside the cluster.
func (s Stopper) deleteObject(ctx context.Context, item resources.Item) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object := &metav1.PartialObjectMetadata{}
		object.SetGroupVersionKind(item.GroupVersionKind())
		if err := s.Live.Get(ctx, client.ObjectKey{Namespace: item.Namespace, Name: item.Name}, object); err != nil || object.UID != item.UID {
			return err
		}
		if rewrite.Custom(item.Group) && len(object.Finalizers) > 0 {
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

// finished lists the Jobs and pods that have ended, which a point may not hold. They would keep new ones of the same name from starting here.
func (s Stopper) finished(ctx context.Context, c Copy, namespace string) (found []client.Object, _ error) {
	var pods corev1.PodList
	workloads, err := s.workloads(ctx, namespace)
	err = errors.Join(err, s.Live.List(ctx, &pods, client.InNamespace(namespace)))
	take := func(object client.Object, finished bool) {
		if finished && c.selects(object) && object.GetLabels()[moverlabels.OwnerLabel] == "" && !lifeboatv1.Stays(object) {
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

func uidsOf(removed []resources.Item, finished []client.Object) sets.Set[types.UID] {
	owners := sets.New[types.UID]()
	for _, object := range removed {
		owners.Insert(object.UID)
	}
	for _, object := range finished {
		owners.Insert(object.GetUID())
	}
	return owners
}
