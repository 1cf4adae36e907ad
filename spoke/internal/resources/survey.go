package resources

import (
	"context"
	"errors"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

// survey reads the objects of a selection from the cluster.
type survey struct {
	client     *kube.Client
	catalog    *kube.Catalog
	picker     *picker
	namespaces []string
	// wholeCluster means that the namespaces are all of the cluster's.
	wholeCluster bool
	gaps         []Gap
}

type visitor func(kube.Kind, *unstructured.Unstructured) error

func (e *Engine) survey(ctx context.Context, selection Selection) (*survey, error) {
	s := &survey{client: e.client, namespaces: slices.Compact(slices.Sorted(slices.Values(selection.Namespaces)))}
	selected := func(namespace string) bool {
		_, found := slices.BinarySearch(s.namespaces, namespace)
		return found
	}
	if selected("") {
		return nil, errors.New("a selected namespace has no name")
	}
	// An empty filter beside a few namespaces does not mean the whole cluster, and every cluster has this one.
	s.wholeCluster = !selection.Tenant && everyNamespace(selection.Filter) && selected(metav1.NamespaceSystem)
	var err error
	if s.picker, err = newPicker(selection.Filter, selected, s.wholeCluster, selection.Skip); err != nil {
		return nil, err
	}
	if selection.Tenant {
		s.picker.allOfCluster, s.picker.dependencies = false, false
	}
	if s.catalog, err = e.client.Catalog(ctx); err != nil {
		return nil, err
	}
	for _, group := range slices.Sorted(maps.Keys(s.catalog.Failed)) {
		if anyKind := (schema.GroupKind{Group: group}); !rewrite.OmitsKind(anyKind) && !s.picker.excludes(anyKind, "") {
			s.gap(Ref{Group: group}, s.catalog.Failed[group])
		}
	}
	return s, nil
}

func (s *survey) gap(ref Ref, err error) {
	s.gaps = append(s.gaps, Gap{Ref: ref, Reason: reason(ref, err)})
}

// kinds are the wanted kinds of one scope.
func (s *survey) kinds(namespaced bool) []kube.Kind {
	return slices.DeleteFunc(s.catalog.Kinds(), func(kind kube.Kind) bool {
		return kind.Namespaced != namespaced || !kind.Copyable || !s.picker.wants(kind.GroupKind(), kind.Resource)
	})
}

func (s *survey) namespaced(ctx context.Context, visit visitor) error {
	namespaces := s.namespaces
	if s.wholeCluster {
		namespaces = []string{metav1.NamespaceAll}
	}
	var queries []kube.Query
	for _, kind := range s.kinds(true) {
		for _, namespace := range namespaces {
			queries = append(queries, kube.Query{Kind: kind, Namespace: namespace, Labels: s.picker.labels.String()})
		}
	}
	return s.list(ctx, queries, visit)
}

func (s *survey) list(ctx context.Context, queries []kube.Query, visit visitor) error {
	return s.client.List(ctx, queries, func(page kube.Page) error {
		if page.Err != nil {
			s.gap(Ref{Group: page.Kind.Group, Kind: page.Kind.Kind, Namespace: page.Namespace}, page.Err)
		}
		for _, object := range page.Objects {
			if err := visit(page.Kind, object); err != nil {
				return err
			}
		}
		return nil
	})
}

func itemOf(kind kube.Kind, object *unstructured.Unstructured) Item {
	return Item{
		Ref:     Ref{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()},
		Version: kind.Version, Resource: kind.Resource,
		UID: object.GetUID(), Labels: object.GetLabels(), Owners: object.GetOwnerReferences(),
	}
}

// List returns the objects in the selection's namespaces that a capture would take, and those
// that it would leave out only because they are being deleted. A gap is an error.
func (e *Engine) List(ctx context.Context, selection Selection) ([]Item, error) {
	s, err := e.survey(ctx, selection)
	if err != nil {
		return nil, err
	}
	var found []Item
	err = s.namespaced(ctx, func(kind kube.Kind, object *unstructured.Unstructured) error {
		if rewrite.OmitsContent(object) {
			return nil
		}
		item := itemOf(kind, object)
		if taken, _ := s.picker.pick(archive.Header{Item: item}); taken {
			found = append(found, item)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(s.gaps) > 0:
		return nil, errors.New(s.gaps[0].String())
	}
	return found, nil
}
