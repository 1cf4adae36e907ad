package secrets

import (
	"context"
	"fmt"
	"strings"

	"filippo.io/age"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const (
	logKeySecret = "lifeboat-log-key"
	logKeyEntry  = "identity"
)

// LogKey returns the key to which agents encrypt the logs of backups and restores. It creates that on first use.
func (k *Keyring) LogKey(ctx context.Context) (*age.X25519Identity, error) {
	ref := lifeboatv1.SecretReference{Name: logKeySecret}
	data, err := k.Data(ctx, ref)
	if apierrors.IsNotFound(err) {
		generated, _ := age.GenerateX25519Identity() // The system's random numbers never fail.
		err = k.hub.GetClient().Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: logKeySecret},
			Immutable:  new(true), Data: map[string][]byte{logKeyEntry: []byte(generated.String())},
		})
		if client.IgnoreAlreadyExists(err) == nil {
			data, err = k.Data(ctx, ref)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("keep the key of logs in Secret %s: %w", k.Locate(ref), err)
	}
	key, err := age.ParseX25519Identity(strings.TrimSpace(string(data[logKeyEntry])))
	if err != nil {
		// The parser's error may quote part of the key.
		return nil, fmt.Errorf("the key of logs in Secret %s is damaged: delete the Secret, and the hub makes a new one", k.Locate(ref))
	}
	return key, nil
}
