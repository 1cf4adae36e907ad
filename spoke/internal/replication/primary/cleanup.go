package primary

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

// cleanUpPoll stands in for watches, since the kinds can be any.
const cleanUpPoll = 2 * time.Second

// CleanUp is the user's turn to delete a former primary's copy. Call Prepare before the user hears of it, and then Await.
type CleanUp struct{ found []resources.Item }

// Prepare keeps data from going with its owner, and notes what there is to delete.
func (c *CleanUp) Prepare(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup, application workload.Copy) (err error) {
	if err = scope.Stopper.Spare(ctx, application, scope.Objects, workload.Selection(group)); err == nil {
		c.found, err = scope.Objects.List(ctx, deletedByHand(group))
	}
	return err
}

// deletedByHand leaves out what comes and goes without the user.
func deletedByHand(group *dr.VolumeReplicationGroup) resources.Selection {
	selection := workload.Selection(group)
	selection.Skip = func(item resources.Item) bool {
		return len(item.Owners) > 0 || item.Kind == "PersistentVolumeClaim" || item.Kind == "Job" || item.Kind == "Recipe"
	}
	return selection
}

// Await waits until someone has deleted objects of the copy, and has then paused. It does not wait for them
// all, since the user's manifests may have only some, and a PVC that they wait for goes only after the rest.
func (c *CleanUp) Await(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup) error {
	if len(c.found) == 0 {
		<-ctx.Done() // Nothing shows when the user is done, so the hub ends the wait.
		return ctx.Err()
	}
	selection := deletedByHand(group)
	original, kinds := sets.New[types.UID](), sets.New[string]()
	for _, item := range c.found {
		original.Insert(item.UID)
		kinds.Insert(item.GroupKind().String())
	}
	selection.Filter.IncludedKinds = sets.List(kinds)
	last := original.Len()
	return wait.PollUntilContextCancel(ctx, cleanUpPoll, false, func(ctx context.Context) (bool, error) {
		present, err := scope.Objects.List(ctx, selection)
		if err != nil {
			return false, nil // Starting over would forget what was there. The hub ends the wait in any case.
		}
		left := 0
		for _, item := range present {
			if original.Has(item.UID) {
				left++
			}
		}
		paused := left == last
		last = left
		return left == 0 || (paused && left < original.Len()), nil
	})
}
