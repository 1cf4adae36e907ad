package viewserver

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/watch"
)

// scopeError is a scope that no change on the spoke can make valid.
type scopeError struct{ reason, message string }

func (e *scopeError) Error() string { return e.message }

func resolve(mapper meta.RESTMapper, scope viewv1.ViewScope) (watch.Ref, error) {
	if scope.Name == "" || len(rest.IsValidPathSegmentName(scope.Name)) > 0 {
		return watch.Ref{}, &scopeError{viewv1.ReasonNameInvalid, "set spec.scope.name to the name of an object"}
	}
	mapping, err := mappingOf(mapper, scope)
	if err != nil {
		return watch.Ref{}, err
	}
	ref := watch.Ref{Kind: mapping.GroupVersionKind, Key: types.NamespacedName{Name: scope.Name}}
	if ref.Kind.GroupKind() == (schema.GroupKind{Kind: "Secret"}) {
		return watch.Ref{}, errSecret
	}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		if scope.Namespace == "" {
			return watch.Ref{}, &scopeError{viewv1.ReasonNameInvalid, ref.Kind.Kind + " is namespaced: set spec.scope.namespace"}
		}
		ref.Key.Namespace = scope.Namespace
	}
	return ref, nil
}

var errSecret = &scopeError{viewv1.ReasonTypeInvalid, "a view never shows a Secret"}

func mappingOf(mapper meta.RESTMapper, scope viewv1.ViewScope) (*meta.RESTMapping, error) {
	kind := schema.GroupVersionKind{Group: scope.Group, Version: scope.Version, Kind: scope.Kind}
	if kind.Kind == "" {
		if scope.Resource == "" {
			return nil, &scopeError{viewv1.ReasonTypeInvalid, "set spec.scope.kind or spec.scope.resource"}
		}
		var err error
		if kind, err = mapper.KindFor(kind.GroupVersion().WithResource(strings.ToLower(scope.Resource))); err != nil {
			return nil, err
		}
	}
	if kind.Version == "" {
		return mapper.RESTMapping(kind.GroupKind())
	}
	return mapper.RESTMapping(kind.GroupKind(), kind.Version)
}
