package node

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// checkJournal refuses to attach the clone of a disk read-only. A snapshot of a mounted file system has a journal to replay.
func (w *worker) checkJournal(ctx context.Context, volume corev1.Volume) error {
	if volume.PersistentVolumeClaim == nil || !volume.PersistentVolumeClaim.ReadOnly {
		return nil
	}
	var pvc corev1.PersistentVolumeClaim
	if err := w.node.live.Get(ctx, client.ObjectKey{Namespace: w.pod.Namespace, Name: volume.PersistentVolumeClaim.ClaimName}, &pvc); err != nil {
		return err
	}
	if source := pvc.Spec.DataSource; source != nil && source.Kind == "VolumeSnapshot" && !slices.Contains(pvc.Spec.AccessModes, corev1.ReadOnlyMany) {
		return fmt.Errorf("mount volume %s: the file system needs recovery, which a read-only device does not allow", volume.Name)
	}
	return nil
}
