// Package secrets reads the hub's Secrets. It watches only their metadata, and
// holds the data of just those that Lifeboat has been pointed at.
package secrets

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"filippo.io/age"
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
)

// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch

// Keyring reads Secrets, from the API server only when they have changed.
type Keyring struct {
	hub       cluster.Cluster
	namespace string
	// direct replaces hub, where there is no cache.
	direct   client.Reader
	identity func() *age.X25519Identity

	mu    sync.Mutex
	known map[types.NamespacedName]*corev1.Secret
}

// New returns a Keyring for a manager that runs in namespace.
func New(hub cluster.Cluster, namespace string) *Keyring {
	identity := sync.OnceValue(func() *age.X25519Identity {
		generated, _ := age.GenerateX25519Identity() // The system's random numbers never fail.
		return generated
	})
	return &Keyring{hub: hub, namespace: namespace, identity: identity, known: map[types.NamespacedName]*corev1.Secret{}}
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
	secret, err := k.secret(ctx, ref)
	if err != nil {
		return nil, err
	}
	return secret.Data, nil
}

func (k *Keyring) secret(ctx context.Context, ref lifeboatv1.SecretReference) (*corev1.Secret, error) {
	key, watched := k.Locate(ref), Watched()
	if k.direct != nil {
		secret := &corev1.Secret{}
		return secret, k.direct.Get(ctx, key, secret)
	}
	if err := k.hub.GetCache().Get(ctx, key, watched); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	k.mu.Lock()
	secret := k.known[key]
	k.mu.Unlock()
	if secret != nil && secret.ResourceVersion == watched.ResourceVersion {
		return secret, nil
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
	return secret, nil
}

// fault is the error for a bucket's Secret that is missing or unusable.
func fault(reason lifeboatv1.BucketReason, format string, args ...any) error {
	return conditions.StalledError(reason, fmt.Errorf(format, args...))
}

// Open returns a bucket's credentials and key. If a Secret is missing or unusable, the error is a *conditions.Error.
// Space around a value is dropped, since editors and shells add it.
func (k *Keyring) Open(ctx context.Context, bucket *lifeboatv1.BackupBucket) (credentials.Secrets, error) {
	secrets, err := k.Credentials(ctx, bucket.Spec)
	if err != nil {
		return credentials.Secrets{}, err
	}
	if bucket.Spec.IsVelero() {
		secrets.VeleroPassword, secrets.Key, err = k.veleroSecrets(ctx, bucket)
	} else {
		secrets.Key, _, err = k.Key(ctx, bucket)
	}
	secrets.FormatVersion = secrets.FormatFor(bucket.Spec.Location)
	return secrets, err
}

// Credentials returns none for a workload identity, even if the bucket still names a Secret.
func (k *Keyring) Credentials(ctx context.Context, spec lifeboatv1.BackupBucketSpec) (credentials.Secrets, error) {
	if spec.Credentials == lifeboatv1.CredentialsWorkloadIdentity {
		return credentials.Secrets{}, nil
	}
	where, read, entries := k.Locate(spec.SecretRef), readCredentials, lifeboatv1.SecretAccessKeyID+" and "+lifeboatv1.SecretSecretAccessKey
	if spec.Provider.IsAzure() {
		read, entries = readAzureCredentials, azureEntries
	}
	data, err := k.Data(ctx, spec.SecretRef)
	if apierrors.IsNotFound(err) {
		err = fault(lifeboatv1.BucketSecretNotFound, "Secret %s does not exist: create it with the entries %s, or correct spec.secretRef", where, entries)
	}
	if err != nil {
		return credentials.Secrets{}, err
	}
	secrets, err := read(data, spec.CredentialsFile)
	if err != nil {
		return credentials.Secrets{}, fault(lifeboatv1.BucketSecretIncomplete, "Secret %s %w", where, err)
	}
	return secrets, nil
}

// BucketsUsing names the BackupBuckets whose credentials or key are in a Secret.
func (k *Keyring) BucketsUsing(ctx context.Context, secret client.Object) ([]string, error) {
	buckets, err := fleet.List[*lifeboatv1.BackupBucket](ctx, k.hub.GetClient(), &lifeboatv1.BackupBucketList{})
	isSecret := func(ref *lifeboatv1.SecretReference) bool {
		return ref != nil && k.Locate(*ref) == client.ObjectKeyFromObject(secret)
	}
	var users []string
	for _, bucket := range buckets {
		if slices.ContainsFunc([]*lifeboatv1.SecretReference{&bucket.Spec.SecretRef, bucket.Status.KeySecretRef, cmp.Or(KeyRef(bucket), new(GeneratedKey(bucket.Name)))}, isSecret) {
			users = append(users, bucket.Name)
		}
	}
	return users, err
}
