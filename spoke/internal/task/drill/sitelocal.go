package drill

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

// copySiteLocal gives the scratch namespaces this cluster's own objects, which the pods would find here after a failover.
func (r *run) copySiteLocal(ctx context.Context) error {
	for _, ref := range r.point.Objects.SiteLocal {
		if !slices.Contains(r.group.Namespaces(), ref.Namespace) {
			return fmt.Errorf("namespace %s is not the application's", ref.Namespace)
		}
		object, err := r.scratchCopy(ctx, ref)
		if err == nil && object != nil {
			err = client.IgnoreAlreadyExists(r.Client.Create(ctx, object))
		}
		if err != nil {
			return fmt.Errorf("copying the site-local %s: %w", ref, err)
		}
	}
	return nil
}

// scratchCopy is nil if this cluster has no such object. The copy of a PVC is blank, and that of a service account has no identity outside the cluster.
func (r *run) scratchCopy(ctx context.Context, ref resources.Ref) (client.Object, error) {
	var (
		secret    corev1.Secret
		configMap corev1.ConfigMap
		claim     corev1.PersistentVolumeClaim
	)
	own, known := map[string]client.Object{"Secret": &secret, "ConfigMap": &configMap, "PersistentVolumeClaim": &claim, "ServiceAccount": &corev1.ServiceAccount{}}[ref.Kind]
	if !known {
		return nil, nil
	}
	if err := r.Live.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, own); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	meta := metav1.ObjectMeta{Namespace: r.scratch.name(ref.Namespace), Name: ref.Name}
	switch own {
	case &secret:
		if secret.Type == corev1.SecretTypeServiceAccountToken {
			secret.Type, secret.Data = corev1.SecretTypeOpaque, nil // The token would give the drill's pods the real application's rights.
		}
		return &corev1.Secret{ObjectMeta: meta, Type: secret.Type, Data: secret.Data}, nil
	case &configMap:
		return &corev1.ConfigMap{ObjectMeta: meta, Data: configMap.Data, BinaryData: configMap.BinaryData}, nil
	case &claim:
		r.notProved("the content of the site-local %s, whose copy is blank", ref)
		return r.blank(ctx, &claim, meta.Namespace)
	default:
		return &corev1.ServiceAccount{ObjectMeta: meta}, nil
	}
}
