package gitops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/control"
)

const fieldOwner = client.FieldOwner("lab-gitops")

// ref is an entry in a namespace's inventory, the list on disk of all that may have been applied.
type ref struct {
	Kind schema.GroupVersionKind
	Name string
}

func (r ref) in(namespace string) *metav1.PartialObjectMetadata {
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: r.Name}}
	object.SetGroupVersionKind(r.Kind)
	return object
}

func (f *follower) sync(ctx context.Context, namespace string) error {
	hub := f.hub.Load()
	if hub == nil || namespace == "" {
		return nil
	}
	objects, err := parse(hub.placed(namespace, f.site))
	if err != nil {
		return err
	}
	if err := f.prune(ctx, hub.inventories, namespace, objects); err != nil || len(objects) == 0 {
		return err
	}
	if err := control.Ensure(ctx, f.cluster, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}); err != nil {
		return err
	}
	for _, object := range objects {
		err = errors.Join(err, f.apply(ctx, object))
	}
	return err
}

func (f *follower) apply(ctx context.Context, object *unstructured.Unstructured) error {
	if err := f.watchDeletions(ctx, object.GroupVersionKind()); err != nil {
		return err
	}
	return f.cluster.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), fieldOwner, client.ForceOwnership)
}

func (f *follower) watchDeletions(ctx context.Context, kind schema.GroupVersionKind) error {
	if _, watched := f.watched.Load(kind); watched {
		return nil
	}
	informer, err := f.informers.GetInformer(ctx, ref{Kind: kind}.in(""))
	if err != nil {
		return err
	}
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: byNamespace(f.namespaces.Add)}); err != nil {
		return err
	}
	f.watched.Store(kind, nil)
	return nil
}

// parse returns the manifests of the ConfigMaps in a stable order, each in its ConfigMap's namespace.
func parse(sources []*unstructured.Unstructured) (objects []*unstructured.Unstructured, _ error) {
	slices.SortFunc(sources, func(a, b *unstructured.Unstructured) int { return strings.Compare(a.GetName(), b.GetName()) })
	for _, source := range sources {
		data, _, err := unstructured.NestedStringMap(source.Object, "data")
		if err != nil {
			return nil, err
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			documents, err := decode(data[key], source.GetNamespace())
			if err != nil {
				return nil, fmt.Errorf("ConfigMap %s, key %s: %w", source.GetName(), key, err)
			}
			objects = append(objects, documents...)
		}
	}
	return objects, nil
}

func decode(text, namespace string) (objects []*unstructured.Unstructured, _ error) {
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text))
	for {
		object := &unstructured.Unstructured{}
		switch err := decoder.Decode(&object.Object); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case err != nil:
			return nil, err
		case len(object.Object) == 0:
		case object.GetKind() == "" || object.GetName() == "":
			return nil, errors.New("every manifest needs a kind and a name")
		default:
			object.SetNamespace(namespace)
			objects = append(objects, object)
		}
	}
}
