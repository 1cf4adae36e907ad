package restore

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Tidy settles what a task's attempts left: whole volumes get their PVCs, and partial ones are deleted.
func (c Cluster) Tidy(ctx context.Context, task types.UID) (failures error) {
	ctx, cancel := context.WithTimeout(ctx, handoverPatience)
	defer cancel()
	var (
		whole   corev1.PersistentVolumeList
		partial corev1.PersistentVolumeClaimList
		ours    = client.MatchingLabels{taskLabel: string(task)}
	)
	if err := errors.Join(c.Live.List(ctx, &whole, ours), c.Live.List(ctx, &partial, ours)); err != nil {
		return err
	}
	for i := range partial.Items {
		failures = errors.Join(failures, client.IgnoreNotFound(c.Client.Delete(ctx, &partial.Items[i])))
	}
	for i := range whole.Items {
		failures = errors.Join(failures, c.complete(ctx, &whole.Items[i]))
	}
	return failures
}
