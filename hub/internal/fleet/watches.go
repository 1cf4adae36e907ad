package fleet

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
)

// Enqueue enqueues the cluster-scoped objects that an event concerns.
func Enqueue(concerned func(context.Context, client.Object) ([]string, error)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		names, err := concerned(ctx, changed)
		logUnmapped(ctx, changed, err)
		for _, name := range names {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: name}})
		}
		return requests
	})
}

// AllNamespaces makes EnqueueMatching look beyond the namespace of the object that changed.
const AllNamespaces = client.InNamespace(metav1.NamespaceAll)

// EnqueueMatching enqueues the objects of the list's kind that a change concerns. Unless the options say otherwise, it looks in
// the namespace of the changed object, or in all if that has none or is a view, which lies in a cluster's.
func EnqueueMatching[O client.Object](cache client.Reader, kind client.ObjectList, concerns func(object O, changed client.Object) bool, options ...client.ListOption) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, changed client.Object) (requests []reconcile.Request) {
		namespace := client.InNamespace(changed.GetNamespace())
		if _, isView := changed.(*viewv1.ManagedClusterView); isView {
			namespace = AllNamespaces
		}
		objects, err := List[O](ctx, cache, kind, append([]client.ListOption{namespace}, options...)...)
		logUnmapped(ctx, changed, err)
		for _, object := range objects {
			if concerns(object, changed) {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(object)})
			}
		}
		return requests
	})
}

func logUnmapped(ctx context.Context, changed client.Object, err error) {
	if err != nil {
		log.FromContext(ctx).Error(err, "Cannot tell whom a change concerns", "changed", client.ObjectKeyFromObject(changed))
	}
}

// EnqueueAll enqueues every object of a list's kind that the options pick, in any namespace.
func EnqueueAll(cache client.Reader, kind client.ObjectList, options ...client.ListOption) handler.EventHandler {
	return EnqueueMatching(cache, kind, func(_, _ client.Object) bool { return true }, append(options, AllNamespaces)...)
}

// List returns the objects of a list's kind. If the reader is a cache, they must not be changed.
func List[O client.Object](ctx context.Context, hub client.Reader, kind client.ObjectList, options ...client.ListOption) (objects []O, _ error) {
	list, _ := kind.DeepCopyObject().(client.ObjectList)
	if err := hub.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(O)
		objects = append(objects, object)
		return nil
	})
	return objects, err
}

// Names lists the objects of a list's kind by name.
func Names(ctx context.Context, hub client.Reader, kind client.ObjectList, options ...client.ListOption) (names []string, _ error) {
	objects, err := List[client.Object](ctx, hub, kind, options...)
	for _, object := range objects {
		names = append(names, object.GetName())
	}
	return names, err
}

// When narrows a watch to Changes.
func When[O client.Object, A any](aspect func(O) A) builder.Predicates {
	return builder.WithPredicates(Changes(aspect))
}

// Changes lets through creations, deletions and the updates that change one aspect.
func Changes[O client.Object, A any](aspect func(O) A) predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, isBefore := e.ObjectOld.(O)
		after, isAfter := e.ObjectNew.(O)
		return !isBefore || !isAfter || !equality.Semantic.DeepEqual(aspect(before), aspect(after))
	}}
}

// WhenAddedOrDeleted lets no update through.
func WhenAddedOrDeleted() builder.Predicates { return When(client.Object.GetUID) }
