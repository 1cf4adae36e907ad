package resources

import (
	"context"
	"slices"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/archive"
)

// KindMatcher returns a test for the objects of a kind that is typed as for kubectl. It knows the short names of
// the cluster's kinds and of the given objects', whose CRDs may not be here.
func (e *Engine) KindMatcher(ctx context.Context, typed string, objects []archive.Header) (func(archive.Header) bool, error) {
	catalog, err := e.client.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	var held glossary
	for _, h := range objects {
		held = append(held, kindNames{GroupKind: h.GroupKind(), resource: h.Resource, aliases: h.Aliases, versions: h.Versions()})
	}
	kinds := slices.Concat(held, glossaryOf(catalog)).resolve(v1alpha1.Filter{IncludedKinds: []string{typed}}).IncludedKinds
	return func(h archive.Header) bool { return matchesKind(kinds, h.GroupKind(), h.Resource) }, nil
}

// BelongsTo reports whether an object is among those that a tenant may restore. An empty tenant may restore all.
func BelongsTo(object Ref, tenant string) bool { return confine(object, tenant) == nil }
