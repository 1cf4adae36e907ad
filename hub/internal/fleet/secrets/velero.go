package secrets

import (
	"bytes"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

// veleroSecrets returns the password of the repositories in a bucket of Velero's, and a key. The key encrypts nothing in the bucket, so it
// need not be stored. It has the BackupBucket's UID since the password may be public, and it is what hides the credentials in a revision.
func (k *Keyring) veleroSecrets(ctx context.Context, bucket *lifeboatv1.BackupBucket) (password string, _ credentials.Key, err error) {
	password = lifeboatv1.DefaultVeleroPassword
	if ref := bucket.Spec.KeySecretRef; ref != nil {
		if password, err = k.veleroPassword(ctx, *ref); err != nil {
			return "", nil, err
		}
	}
	return password, credentials.Key(string(bucket.UID) + password), nil
}

func (k *Keyring) veleroPassword(ctx context.Context, ref lifeboatv1.SecretReference) (string, error) {
	const remedy = "copy the Secret velero-repo-credentials from Velero's namespace, or remove spec.keySecretRef to use Velero's default password"
	data, err := k.Data(ctx, ref)
	if apierrors.IsNotFound(err) {
		err = fault(lifeboatv1.BucketKeyNotFound, "Secret %s does not exist: %s", k.Locate(ref), remedy)
	}
	if err != nil {
		return "", err
	}
	// Velero drops the space around it too.
	password := bytes.TrimSpace(data[lifeboatv1.SecretVeleroPassword])
	if len(password) == 0 {
		return "", fault(lifeboatv1.BucketSecretIncomplete, "Secret %s has no entry %s: %s", k.Locate(ref), lifeboatv1.SecretVeleroPassword, remedy)
	}
	return string(password), nil
}
