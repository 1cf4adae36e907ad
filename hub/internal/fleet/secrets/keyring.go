// Package secrets reads the hub's Secrets. It watches only their metadata, and
// holds the data of just those that Lifeboat has been pointed at.
package secrets

import (
	"cmp"
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

// Keyring reads Secrets, from the API server only when they have changed.
type Keyring struct {
	hub       cluster.Cluster
	namespace string
	// direct replaces hub, where there is no cache.
	direct client.Reader

	mu    sync.Mutex
	known map[types.NamespacedName]*corev1.Secret
}

// New returns a Keyring for a manager that runs in namespace.
func New(hub cluster.Cluster, namespace string) *Keyring {
	return &Keyring{hub: hub, namespace: namespace, known: map[types.NamespacedName]*corev1.Secret{}}
}

// Uncached returns a Keyring that only opens buckets, with the rights of one reader.
func Uncached(hub client.Reader, namespace string) *Keyring {
	return &Keyring{direct: hub, namespace: namespace}
}

// Watched is the kind to watch in order to learn of changes to Secrets.
func Watched() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// Locate fills in the default namespace.
func (k *Keyring) Locate(ref lifeboatv1.SecretReference) types.NamespacedName {
	return types.NamespacedName{Namespace: cmp.Or(ref.Namespace, k.namespace), Name: ref.Name}
}

// Data returns a Secret's entries, which the caller must not change. NotFound
// always comes from the API server, never from a cache that lags.
func (k *Keyring) Data(ctx context.Context, ref lifeboatv1.SecretReference) (map[string][]byte, error) {
	key, watched := k.Locate(ref), Watched()
	if k.direct != nil {
		var secret corev1.Secret
		err := k.direct.Get(ctx, key, &secret)
		return secret.Data, err
	}
	if err := k.hub.GetCache().Get(ctx, key, watched); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	k.mu.Lock()
	secret := k.known[key]
	k.mu.Unlock()
	if secret != nil && secret.ResourceVersion == watched.ResourceVersion {
		return secret.Data, nil
	}

	secret = &corev1.Secret{}
	err := k.hub.GetAPIReader().Get(ctx, key, secret)
	k.mu.Lock()
	defer k.mu.Unlock()
	if err != nil {
		delete(k.known, key)
		return nil, err
	}
	k.known[key] = secret
	return secret.Data, nil
}
