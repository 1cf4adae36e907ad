package resources

import (
	"context"

	"github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
)

// Catalog says which kinds a restore would find on the cluster now.
func (e *Engine) Catalog(ctx context.Context) (*kube.Catalog, error) { return e.client.Catalog(ctx) }

// ResolveKinds gives their full names to the kinds that are typed in kubectl's other ways.
func ResolveKinds(catalog *kube.Catalog, typed []string) []string {
	return glossaryOf(catalog).resolve(v1alpha1.Filter{IncludedKinds: typed}).IncludedKinds
}
