package clusteragent

import (
	"context"
	"fmt"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	identitySecret = "lifeboat-agent-identity"
	identityEntry  = "identity"
)

// loadIdentity returns the agent's private key, which it creates on first use. The key is stored so that
// a restarted agent can decrypt its credentials while the hub is unreachable.
func loadIdentity(ctx context.Context, c client.Client, namespace string) (*age.X25519Identity, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: identitySecret}}
	key := client.ObjectKeyFromObject(secret)
	err := c.Get(ctx, key, secret)
	if apierrors.IsNotFound(err) {
		var created *age.X25519Identity
		if created, err = age.GenerateX25519Identity(); err == nil {
			secret.Data = map[string][]byte{identityEntry: []byte(created.String())}
			err = c.Create(ctx, secret)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("keep the agent's identity in Secret %s: %w", key, err)
	}
	identity, err := age.ParseX25519Identity(string(secret.Data[identityEntry]))
	if err != nil {
		// The parser's error may quote part of the key.
		return nil, fmt.Errorf("the identity in Secret %s is damaged: delete the Secret, and the agent makes a new one", key)
	}
	return identity, nil
}
