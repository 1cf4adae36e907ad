package secrets

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const (
	// IdentitySecret is in the hub manager's namespace.
	IdentitySecret = "lifeboat-hub-identity"
	identityEntry  = "seed"
)

// Identity tells one installation of a hub from every other, and signs its saves. The zero value is that of a hub that has none yet.
type Identity struct {
	ID  lifeboatv1.HubID
	Key ed25519.PrivateKey
	// Restored means that hub restore has run to its end on this hub.
	Restored bool
}

// String keeps the key out of anything that is formatted by mistake.
func (i Identity) String() string { return string(i.ID) }

// Identity returns the hub's. It depends on the Secret's UID, so that a copy of the Secret on another hub can't pass for this one.
func (k *Keyring) Identity(ctx context.Context) (Identity, error) {
	secret, err := k.secret(ctx, lifeboatv1.SecretReference{Name: IdentitySecret})
	if err != nil {
		return Identity{}, client.IgnoreNotFound(err)
	}
	if len(secret.Data[identityEntry]) < minKeyLength {
		return Identity{}, fmt.Errorf("the hub's identity in Secret %s is damaged: delete the Secret, and the hub manager makes a new one", client.ObjectKeyFromObject(secret))
	}
	seed := sha256.Sum256(slices.Concat([]byte(secret.UID), secret.Data[identityEntry]))
	key := ed25519.NewKeyFromSeed(seed[:])
	return Identity{
		ID: lifeboatv1.HubID(hex.EncodeToString(key[ed25519.SeedSize:])), Key: key,
		Restored: secret.Annotations[lifeboatv1.AnnotationRestoredFrom] != "",
	}, nil
}

// IsIdentity reports whether a Secret is the hub's identity.
func (k *Keyring) IsIdentity(secret client.Object) bool {
	return k.Locate(lifeboatv1.SecretReference{Name: IdentitySecret}) == client.ObjectKeyFromObject(secret)
}

// EnsureIdentity returns the hub's identity, which it creates if there is none.
func (k *Keyring) EnsureIdentity(ctx context.Context, hub client.Writer) (Identity, error) {
	if identity, err := k.Identity(ctx); identity.ID != "" || err != nil {
		return identity, err
	}
	err := hub.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: IdentitySecret, Labels: map[string]string{lifeboatv1.LabelExclude: "true"}},
		Type:       "lifeboat.io/hub-identity", Data: map[string][]byte{identityEntry: []byte(rand.Text() + rand.Text())},
	})
	if client.IgnoreAlreadyExists(err) != nil {
		return Identity{}, fmt.Errorf("store the hub's identity in Secret %s/%s: %w", k.namespace, IdentitySecret, err)
	}
	return k.Identity(ctx)
}
