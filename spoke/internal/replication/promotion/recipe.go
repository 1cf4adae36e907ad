package promotion

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/job"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/recipe"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/workload"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// RestoreByRecipe restores the base point's objects by the restore workflow. It reads this cluster's Recipe
// for each attempt, so that a person can correct a step that fails.
func RestoreByRecipe(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup, application workload.Copy, progress *recipe.Progress) error {
	if err := copyRecipe(ctx, scope, group); err != nil {
		log.FromContext(ctx).Info("Going by this cluster's Recipe, and not the base point's", "group", group.Name, "cause", err.Error())
	}
	loaded, err := recipe.Load(ctx, scope.Site, group)
	if err != nil {
		return err
	}
	return loaded.Restore(ctx, scope.Site, application, progress, func(ctx context.Context, skip func(resources.Item) bool, begun *bool) error {
		return RestoreObjects(ctx, scope, group, application, begun, skip)
	})
}

// copyRecipe covers a base point that this cluster never followed as a standby, such as a relocation's final one.
func copyRecipe(ctx context.Context, scope *job.Scope, group *dr.VolumeReplicationGroup) error {
	ctx, cancel := context.WithTimeout(ctx, job.StoreTimeout)
	defer cancel()
	base, err := scope.Prefix.Find(ctx, scope.Stores, recoverypoint.Query{Stores: group.LocalFirst(), Only: group.Spec.Order.Live.BasePoint})
	if carried := recipe.CarriedBy(base.Record, group); err == nil && carried != nil {
		return recipe.Copy(ctx, scope.Site, group, *carried)
	}
	return err
}
