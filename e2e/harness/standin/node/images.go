package node

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// PrivateRegistry begins the name of an image that only a pod with a pull secret can pull.
const PrivateRegistry = "private.example/"

// canPull passes over a pull secret that does not exist, as a kubelet does.
func (w *worker) canPull(ctx context.Context, image string) bool {
	if !strings.HasPrefix(image, PrivateRegistry) {
		return true
	}
	for _, secret := range w.pod.Spec.ImagePullSecrets {
		if w.node.live.Get(ctx, client.ObjectKey{Namespace: w.pod.Namespace, Name: secret.Name}, &corev1.Secret{}) == nil {
			return true
		}
	}
	return false
}
