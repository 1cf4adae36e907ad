package dashboard

import (
	"context"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
)

const (
	listTimeout = time.Minute
	retryPause  = 3 * time.Second
	// refusedPause is longer, since rights and CRDs seldom change and each refusal is audited.
	refusedPause = 30 * time.Second
)

type access string

const (
	loading      access = "loading"
	live         access = "live"
	forbidden    access = "forbidden"
	notInstalled access = "notInstalled"
	// failing keeps what was last read.
	failing access = "failing"
)

// reading says how much of a kind the page shows.
type reading struct {
	Access access `json:"access"`
	// Namespace is set if no other is shown.
	Namespace string `json:"namespace,omitempty"`
	Cause     string `json:"cause,omitempty"`
}

// kind follows one resource. An informer would hide what the page must tell: that
// the user may read only a part, or that what it shows is no longer fresh.
type kind[T any] struct {
	resource   schema.GroupVersionResource
	namespaced bool
	// fields is a selector that narrows the objects.
	fields string

	reading reading
	objects map[string]T
}

// items returns the objects, and notes how they were read.
func (k *kind[T]) items(readings map[string]reading) []T {
	readings[k.resource.Resource] = k.reading
	if k.reading.Access == "" {
		readings[k.resource.Resource] = reading{Access: loading}
	}
	return slices.Collect(maps.Values(k.objects))
}

func (k *kind[T]) follow(ctx context.Context, h *hub) {
	for {
		wait := retryPause
		switch err := k.listAndWatch(ctx, h); {
		case ctx.Err() != nil:
		case apierrors.IsForbidden(err):
			wait = refusedPause
			h.change(func() { k.reading, k.objects = reading{Access: forbidden}, nil })
		case apierrors.IsNotFound(err):
			wait = refusedPause
			h.change(func() { k.reading, k.objects = reading{Access: notInstalled}, nil })
		case err != nil:
			h.change(func() { k.reading.Access, k.reading.Cause = failing, err.Error() })
		}
		if !pause(ctx, wait) {
			return
		}
	}
}

// listAndWatch returns nil if listing again is all that it takes.
func (k *kind[T]) listAndWatch(ctx context.Context, h *hub) error {
	resource, namespace := h.client.Resource(k.resource), ""
	if k.namespaced && h.scope.Only {
		namespace = h.scope.Namespace
	}
	version, err := k.list(ctx, h, resource, namespace)
	if apierrors.IsForbidden(err) && k.namespaced && !h.scope.Only {
		namespace = h.scope.Namespace
		version, err = k.list(ctx, h, resource, namespace)
	}
	if err != nil {
		return err
	}
	watcher, err := resource.Namespace(namespace).Watch(ctx, metav1.ListOptions{ResourceVersion: version, FieldSelector: k.fields})
	if apierrors.IsForbidden(err) {
		return nil // A user who may only list gets a list after each pause.
	} else if err != nil {
		return err
	}
	defer watcher.Stop()
	for change := range watcher.ResultChan() {
		object, ok := change.Object.(*unstructured.Unstructured)
		if !ok || change.Type == watch.Error {
			return nil
		}
		if change.Type == watch.Deleted {
			h.change(func() { delete(k.objects, keyOf(object)) })
			continue
		}
		typed, err := decode[T](object)
		if err != nil {
			return err
		}
		h.change(func() { k.objects[keyOf(object)] = typed })
	}
	return nil
}

func (k *kind[T]) list(ctx context.Context, h *hub, resource dynamic.NamespaceableResourceInterface, namespace string) (version string, _ error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	list, err := resource.Namespace(namespace).List(ctx, metav1.ListOptions{FieldSelector: k.fields})
	if err != nil {
		return "", err
	}
	objects := make(map[string]T, len(list.Items))
	for i := range list.Items {
		if objects[keyOf(&list.Items[i])], err = decode[T](&list.Items[i]); err != nil {
			return "", err
		}
	}
	h.change(func() { k.reading, k.objects = reading{Access: live, Namespace: namespace}, objects })
	return list.GetResourceVersion(), nil
}

func decode[T any](object *unstructured.Unstructured) (typed T, err error) {
	object.SetManagedFields(nil)
	err = runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)
	return typed, err
}

func keyOf(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }
