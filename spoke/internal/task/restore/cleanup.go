package restore

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CleanUp finishes what a task's attempts left: fully restored volumes get their PVCs, and partial ones are deleted.
func (c Cluster) CleanUp(ctx context.Context, task types.UID) (failures error) {
	ctx, cancel := context.WithTimeout(ctx, handoverTimeout)
	defer cancel()
	var (
		complete corev1.PersistentVolumeList
		partial  corev1.PersistentVolumeClaimList
		ours     = client.MatchingLabels{taskLabel: string(task)}
	)
	if err := errors.Join(c.Live.List(ctx, &complete, ours), c.Live.List(ctx, &partial, ours)); err != nil {
		return err
	}
	for i := range partial.Items {
		failures = errors.Join(failures, client.IgnoreNotFound(c.Client.Delete(ctx, &partial.Items[i])))
	}
	for i := range complete.Items {
		failures = errors.Join(failures, c.complete(ctx, &complete.Items[i]))
	}
	return failures
}
