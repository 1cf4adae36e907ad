package resources

import (
	"context"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/kube"
)

// Catalog says which kinds a restore would find on the cluster now.
func (e *Engine) Catalog(ctx context.Context) (*kube.Catalog, error) { return e.client.Catalog(ctx) }
