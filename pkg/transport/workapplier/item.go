package workapplier

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/lifeboat-dr/lifeboat/pkg/transport/watch"
)

var errUnusable = errors.New("the manifest cannot be applied")

// item is one manifest with what the work says about it.
type item struct {
	object     *unstructured.Unstructured
	identity   workv1.ManifestResourceMeta
	createOnly bool
	// owned means that the object is deleted with the work.
	owned bool
	// err is why the manifest was not applied.
	err error
}

func (it *item) ref() watch.Ref { return refOf(it.identity) }

func isRefusal(err error) bool { return errors.Is(err, errUnusable) || watch.IsRefusal(err) }

func refOf(identity workv1.ManifestResourceMeta) watch.Ref {
	return watch.Ref{
		Kind: schema.GroupVersionKind{Group: identity.Group, Version: identity.Version, Kind: identity.Kind},
		Key:  types.NamespacedName{Namespace: identity.Namespace, Name: identity.Name},
	}
}

func sameObject(a, b workv1.ManifestResourceMeta) bool {
	return a.Group == b.Group && a.Kind == b.Kind && a.Namespace == b.Namespace && a.Name == b.Name
}

func parse(work *workv1.ManifestWork, mapper meta.RESTMapper) []item {
	items := make([]item, len(work.Spec.Workload.Manifests))
	for i, manifest := range work.Spec.Workload.Manifests {
		it := &items[i]
		it.identity.Ordinal = int32(i)
		if it.err = it.decode(manifest.Raw, mapper); it.err == nil {
			it.err = it.configure(&work.Spec)
		}
	}
	return items
}

func (it *item) decode(raw []byte, mapper meta.RESTMapper) error {
	it.object = &unstructured.Unstructured{}
	if it.object.UnmarshalJSON(raw) != nil || it.object.GetName() == "" {
		return fmt.Errorf("%w: it needs an apiVersion, a kind and a name", errUnusable)
	}
	kind := it.object.GroupVersionKind()
	it.identity.Group, it.identity.Version, it.identity.Kind = kind.Group, kind.Version, kind.Kind
	it.identity.Namespace, it.identity.Name = it.object.GetNamespace(), it.object.GetName()
	mapping, err := mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		return err
	}
	if namespaced := mapping.Scope.Name() == meta.RESTScopeNameNamespace; namespaced != (it.identity.Namespace != "") {
		return fmt.Errorf("%w: it must have a namespace exactly if its kind is namespaced", errUnusable)
	}
	it.identity.Resource = mapping.Resource.Resource
	return nil
}

func (it *item) configure(spec *workv1.ManifestWorkSpec) error {
	id := workv1.ResourceIdentifier{Group: it.identity.Group, Resource: it.identity.Resource, Namespace: it.identity.Namespace, Name: it.identity.Name}
	for _, config := range spec.ManifestConfigs {
		if config.ResourceIdentifier != id || config.UpdateStrategy == nil {
			continue
		}
		strategy := config.UpdateStrategy.Type
		it.createOnly = strategy == workv1.UpdateStrategyTypeCreateOnly
		if !it.createOnly && strategy != workv1.UpdateStrategyTypeUpdate {
			return fmt.Errorf("%w: a direct link has the update strategies Update and CreateOnly, not %s", errUnusable, strategy)
		}
	}
	it.owned = !orphans(spec.DeleteOption, it.identity)
	return nil
}

func orphans(option *workv1.DeleteOption, identity workv1.ManifestResourceMeta) bool {
	if option == nil {
		return false
	}
	if option.PropagationPolicy == workv1.DeletePropagationPolicyTypeSelectivelyOrphan && option.SelectivelyOrphan != nil {
		return slices.Contains(option.SelectivelyOrphan.OrphaningRules, workv1.OrphaningRule{
			Group: identity.Group, Resource: identity.Resource, Namespace: identity.Namespace, Name: identity.Name,
		})
	}
	return option.PropagationPolicy == workv1.DeletePropagationPolicyTypeOrphan
}
