package hubrestore

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
)

// target is what the new hub has already.
type target struct {
	// namespace is the hub manager's.
	namespace  string
	namespaces sets.Set[string]
	grants     tenancy.Grants
	// objects are by their references.
	objects map[string]hubsave.Object
	// secret returns the entries of a Secret, and nil if it does not exist.
	secret func(client.ObjectKey) (map[string][]byte, error)
}

func readTarget(ctx context.Context, hub client.Reader, namespace string) (t target, _ error) {
	t = target{namespace: namespace, namespaces: sets.New[string](), objects: map[string]hubsave.Object{}}
	for _, kind := range hubsave.Kinds {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(kind)
		if err := hub.List(ctx, &list); err != nil {
			return t, err
		}
		for _, item := range list.Items {
			object := hubsave.Object{ObjectMeta: metav1.ObjectMeta{Namespace: item.GetNamespace(), Name: item.GetName(), Labels: item.GetLabels(), Annotations: item.GetAnnotations()}}
			object.SetGroupVersionKind(kind)
			object.Spec, _ = json.Marshal(item.Object["spec"]) // It was JSON a moment ago.
			t.objects[object.Reference()] = object
		}
	}
	var (
		namespaces corev1.NamespaceList
		grants     corev1.ConfigMap
	)
	if err := hub.List(ctx, &namespaces); err != nil {
		return t, err
	}
	for _, found := range namespaces.Items {
		t.namespaces.Insert(found.Name)
	}
	if !t.namespaces.Has(namespace) {
		return t, refuse("the hub has no namespace %s: install Lifeboat there, or name its namespace with --hub-namespace", namespace)
	}
	err := hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: tenancy.GrantsName}, &grants)
	t.grants = grants.Data
	t.secret = func(key client.ObjectKey) (map[string][]byte, error) {
		secret := corev1.Secret{Data: map[string][]byte{}}
		if err := hub.Get(ctx, key, &secret); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		if secret.Data == nil {
			return map[string][]byte{}, nil
		}
		return secret.Data, nil
	}
	return t, client.IgnoreNotFound(err)
}
