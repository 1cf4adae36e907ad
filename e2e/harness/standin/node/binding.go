package node

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// bindFree gives a PVC that waits for its first pod a free volume on this node, as a scheduler does before it asks for a new one.
func (s scheduler) bindFree(ctx context.Context, pvc *corev1.PersistentVolumeClaim) (found bool, _ error) {
	var pvs corev1.PersistentVolumeList
	if err := s.List(ctx, &pvs, client.UnsafeDisableDeepCopy); err != nil {
		return false, err
	}
	var candidates []*corev1.PersistentVolume
	for i := range pvs.Items {
		candidates = append(candidates, &pvs.Items[i])
	}
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.node, Labels: labelsOf(s.node)}}
	pv, err := volume.FindMatchingVolume(pvc, candidates, node, nil, true, true)
	if pv == nil || err != nil {
		return false, err
	}
	bound, changed, err := volume.GetBindVolumeToClaim(pv, pvc)
	if changed && err == nil {
		err = s.Update(ctx, bound)
	}
	return true, err
}

// checkOwner refuses an ephemeral volume whose PVC was not made for this very pod.
func (w *worker) checkOwner(ctx context.Context, key client.ObjectKey) error {
	var pvc corev1.PersistentVolumeClaim
	if err := w.node.live.Get(ctx, key, &pvc); err != nil {
		return err
	}
	return ephemeral.VolumeIsForPod(w.pod, &pvc)
}
