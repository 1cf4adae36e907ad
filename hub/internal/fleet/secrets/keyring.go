// Package secrets reads the hub's Secrets. It watches only their metadata, and
// holds the data of just those that Lifeboat has been pointed at.
package secrets

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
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

const minKeyLength = 16

// fault is the error for a bucket's Secret that is missing or unusable.
func fault(reason lifeboatv1.BucketReason, format string, args ...any) error {
	return conditions.StalledError(reason, fmt.Errorf(format, args...))
}

// KeyRef names the Secret with the bucket's key. It is nil until one is generated.
func KeyRef(bucket *lifeboatv1.BackupBucket) *lifeboatv1.SecretReference {
	return cmp.Or(bucket.Spec.KeySecretRef, bucket.Status.KeySecretRef)
}

// Open returns a bucket's credentials and key. If a Secret is missing or unusable, the error is a *conditions.Error.
// Space around a value is dropped, since editors and shells add it.
func (k *Keyring) Open(ctx context.Context, bucket *lifeboatv1.BackupBucket) (credentials.Secrets, error) {
	where := k.Locate(bucket.Spec.SecretRef)
	data, err := k.Data(ctx, bucket.Spec.SecretRef)
	if apierrors.IsNotFound(err) {
		err = fault(lifeboatv1.BucketSecretNotFound, "Secret %s does not exist: create it with the entries %s and %s, or correct spec.secretRef",
			where, lifeboatv1.SecretAccessKeyID, lifeboatv1.SecretSecretAccessKey)
	}
	if err != nil {
		return credentials.Secrets{}, err
	}
	secrets, err := readCredentials(data, bucket.Spec.CredentialsFile)
	if err != nil {
		return credentials.Secrets{}, fault(lifeboatv1.BucketSecretIncomplete, "Secret %s %w", where, err)
	}
	if bucket.Spec.KeyPrefix() != "" {
		secrets.FormatVersion = credentials.PrefixFormat
	}
	secrets.Key, err = k.key(ctx, KeyRef(bucket))
	return secrets, err
}

func (k *Keyring) key(ctx context.Context, ref *lifeboatv1.SecretReference) ([]byte, error) {
	if ref == nil {
		return nil, fault(lifeboatv1.BucketKeyNotFound, "The bucket's key has not been generated yet")
	}
	data, err := k.Data(ctx, *ref)
	if apierrors.IsNotFound(err) {
		err = fault(lifeboatv1.BucketKeyNotFound, "Secret %s, which holds the bucket's key, does not exist: restore it from your copy, "+
			"or name another in spec.keySecretRef. A new key could not read what the bucket holds, so none is generated", k.Locate(*ref))
	}
	if err != nil {
		return nil, err
	}
	key := bytes.TrimSpace(data[lifeboatv1.SecretBucketKey])
	if len(key) < minKeyLength {
		return nil, fault(lifeboatv1.BucketKeyTooShort, "Secret %s needs an entry %q with at least %d random bytes", k.Locate(*ref), lifeboatv1.SecretBucketKey, minKeyLength)
	}
	return key, nil
}

// GeneratedKey names the Secret that holds a bucket's key unless its spec names another.
func GeneratedKey(bucket string) lifeboatv1.SecretReference {
	return lifeboatv1.SecretReference{Name: names.Derive(63, "lifeboat-key", bucket)}
}

// GenerateKey makes a key for a bucket, unless one was made for that name before.
// Nothing owns its Secret, so nothing takes it along when it is deleted.
func (k *Keyring) GenerateKey(ctx context.Context, bucket string) (*lifeboatv1.SecretReference, error) {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: k.namespace, Name: GeneratedKey(bucket).Name,
			Annotations: map[string]string{"lifeboat.io/bucket": bucket},
		},
		Immutable: new(true),
		Data:      map[string][]byte{lifeboatv1.SecretBucketKey: []byte(rand.Text() + rand.Text())},
	}
	if err := k.hub.GetClient().Create(ctx, secret); client.IgnoreAlreadyExists(err) != nil {
		return nil, fmt.Errorf("store the key of BackupBucket %s: %w", bucket, err)
	}
	return &lifeboatv1.SecretReference{Namespace: secret.Namespace, Name: secret.Name}, nil
}

// BucketsUsing names the BackupBuckets whose credentials or key are in a Secret.
func (k *Keyring) BucketsUsing(ctx context.Context, secret client.Object) ([]string, error) {
	buckets, err := fleet.List[*lifeboatv1.BackupBucket](ctx, k.hub.GetClient(), &lifeboatv1.BackupBucketList{})
	isSecret := func(ref *lifeboatv1.SecretReference) bool {
		return ref != nil && k.Locate(*ref) == client.ObjectKeyFromObject(secret)
	}
	var users []string
	for _, bucket := range buckets {
		if slices.ContainsFunc([]*lifeboatv1.SecretReference{&bucket.Spec.SecretRef, cmp.Or(KeyRef(bucket), new(GeneratedKey(bucket.Name)))}, isSecret) {
			users = append(users, bucket.Name)
		}
	}
	return users, err
}
