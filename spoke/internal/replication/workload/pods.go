package workload

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/podexec"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources/rewrite"
)

func ended(p *corev1.Pod) bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

// deletePod deletes a pod that no built-in controller will.
func (s Stopper) deletePod(ctx context.Context, c Copy, p pod) error {
	owner := metav1.GetControllerOf(p)
	switch {
	case p.DeletionTimestamp != nil:
		return nil
	case rewrite.Transient(p.Labels, p.OwnerReferences):
		// Its build or rollout ends with it, so it is not kept.
	case owner == nil:
		if err := s.stash(ctx, c, p.Pod); err != nil {
			return fmt.Errorf("keeping pod %s/%s before it is stopped: %w", p.Namespace, p.Name, err)
		}
	// A StatefulSet scales down in order, and waits for ever behind a pod that is not ready.
	case !p.operated && (owner.Kind != "StatefulSet" || podexec.Ready(p.Pod)):
		return nil
	}
	if err := s.Client.Delete(ctx, p.Pod, client.Preconditions{UID: &p.UID}); client.IgnoreNotFound(err) != nil && !apierrors.IsConflict(err) {
		return fmt.Errorf("deleting pod %s/%s: %w", p.Namespace, p.Name, err)
	}
	return nil
}
