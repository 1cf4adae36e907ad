package agenttask

import (
	"context"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/hubsave"
)

func (r run) hubSave(ctx context.Context, order lifeboatv1.HubSaveOrder) (*lifeboatv1.HubSaveResult, error) {
	store, err := r.stores.Get(r.task.Spec.Bucket)
	if err != nil {
		// Waiting shows as a step, which would cost every save two more writes.
		if store, err = r.awaitStore(ctx); err != nil {
			return nil, err
		}
	}
	return hubsave.Do(ctx, store, order)
}
