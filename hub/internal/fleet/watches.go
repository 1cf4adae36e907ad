package fleet

import (
	"context"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Enqueue enqueues the cluster-scoped objects that an event concerns.
func Enqueue(concerned func(context.Context, client.Object) ([]string, error)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		names, err := concerned(ctx, object)
		if err != nil {
			log.FromContext(ctx).Error(err, "Cannot tell whom a change concerns", "changed", client.ObjectKeyFromObject(object))
		}
		requests := make([]reconcile.Request, len(names))
		for i, name := range names {
			requests[i].NamespacedName = types.NamespacedName{Name: name}
		}
		return requests
	})
}

// EnqueueAll enqueues every object of a list's kind, which is cluster-scoped.
func EnqueueAll(cache client.Reader, kind client.ObjectList) handler.EventHandler {
	return Enqueue(func(ctx context.Context, _ client.Object) ([]string, error) { return Names(ctx, cache, kind) })
}

// Names lists the objects of a list's kind.
func Names(ctx context.Context, cache client.Reader, kind client.ObjectList, options ...client.ListOption) (names []string, _ error) {
	list, _ := kind.DeepCopyObject().(client.ObjectList)
	if err := cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
		return nil, err
	}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		object, _ := item.(client.Object)
		names = append(names, object.GetName())
		return nil
	})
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
