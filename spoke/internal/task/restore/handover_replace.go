package restore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
)

const (
	// replacingFormat is the version of a handover with Replaces. An earlier release would give its volume up, even if the old one has gone.
	replacingFormat = 2

	deleteReplaced pvc.Step = "delete the PVC that is replaced"
)

var errNameTaken = errors.New("someone has created that PVC again on another volume: delete it")

// nextReplacing is next for a volume that takes the place of a PVC's present one. The volume is reserved before
// that PVC is deleted, so a PVC that a GitOps tool or a StatefulSet creates in between gets it too, and no blank one.
func (h handover) nextReplacing(pv *corev1.PersistentVolume, temporary, claim *corev1.PersistentVolumeClaim, now time.Time) (pvc.Step, error) {
	step, _ := pvc.Rebind(pv, temporary, client.ObjectKeyFromObject(h.Claim), now)
	switch {
	case temporary != nil || claim == nil || step == pvc.ReserveVolume:
		return step, nil
	case claim.UID == h.Replaces && step == pvc.CreateClaim:
		return deleteReplaced, nil
	case claim.UID == h.Replaces:
		return step, nil
	case claim.Spec.VolumeName != "" && claim.Spec.VolumeName != pv.Name:
		return "", errNameTaken
	}
	step, _ = pvc.Binding(claim, now)
	return step, nil
}

// deleteReplaced takes the old PVC one step towards being gone. Its error says what still holds it.
func (c Cluster) deleteReplaced(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	if claim.DeletionTimestamp == nil {
		return c.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID})
	}
	var pods corev1.PodList
	if err := c.Live.List(ctx, &pods, client.InNamespace(claim.Namespace)); err != nil {
		return err
	}
	if use := volume.UseOf(claim, pods.Items, metav1.ObjectMeta{}); len(use.Users) > 0 || use.Moving {
		return errors.New("a pod still mounts its former volume, such as the mover of a backup")
	}
	// Kubernetes would keep the PVC for as long as a finished pod names it, such as a Job's.
	if controllerutil.RemoveFinalizer(claim, volume.InUseFinalizer) {
		return client.IgnoreNotFound(c.Client.Update(ctx, claim))
	}
	return fmt.Errorf("the former PVC is held by its finalizer %s", strings.Join(claim.Finalizers, ", "))
}

// inherit gives the new PVC the metadata of the one that it replaces, whoever has created it. With
// the field managers, the next apply by Helm or a GitOps tool meets no conflict.
func (c Cluster) inherit(ctx context.Context, claim *corev1.PersistentVolumeClaim, h handover) error {
	for key, value := range h.Claim.Labels {
		metav1.SetMetaDataLabel(&claim.ObjectMeta, key, value)
	}
	for key, value := range h.Claim.Annotations {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, key, value)
	}
	claim.ManagedFields = h.Claim.ManagedFields
	return c.Client.Update(ctx, claim)
}
