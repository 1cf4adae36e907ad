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

// AwaitCleanUp waits until someone has deleted objects of a former primary's copy, and has then paused. It does not wait for
// them all, since the user's manifests may have only some, and a PVC that they wait for goes only after the rest.
func AwaitCleanUp(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup, application workload.Copy) error {
	selection := workload.Selection(group)
	if err := scope.Stopper.Spare(ctx, application, scope.Objects, selection); err != nil {
		return err
	}
	// These come and go without the user.
	selection.Skip = func(item resources.Item) bool {
		return len(item.Owners) > 0 || item.Kind == "PersistentVolumeClaim" || item.Kind == "Job" || item.Kind == "Recipe"
	}
	found, err := scope.Objects.List(ctx, selection)
	if err != nil {
		return err
	}
	if len(found) == 0 {
		<-ctx.Done() // Nothing shows when the user is done, so the hub ends the wait.
		return ctx.Err()
	}
	original, kinds := sets.New[types.UID](), sets.New[string]()
	for _, item := range found {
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
