package storage

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// HandMadeDir is the directory of a bound PVC whose volume has no CSI driver, and is empty for any other.
// The lab has no NFS server: localhost exports the host's directories.
func HandMadeDir(ctx context.Context, c client.Reader, key client.ObjectKey) string {
	var (
		pvc corev1.PersistentVolumeClaim
		pv  corev1.PersistentVolume
	)
	if c.Get(ctx, key, &pvc) != nil || pvc.Status.Phase != corev1.ClaimBound || c.Get(ctx, client.ObjectKey{Name: pvc.Spec.VolumeName}, &pv) != nil {
		return ""
	}
	switch source := pv.Spec.PersistentVolumeSource; {
	case source.Local != nil:
		return source.Local.Path
	case source.HostPath != nil:
		return source.HostPath.Path
	case source.NFS != nil && source.NFS.Server == "localhost":
		return source.NFS.Path
	}
	return ""
}
