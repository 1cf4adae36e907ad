package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

func newBucketCommand(p plugin) *cobra.Command {
	return group("bucket", "Look after the buckets that hold recovery points and backups", newBucketAddCommand(p),
		buckets.checkCommand(p, "Show what the agents have found of a bucket, or of all", checkBucket), newRotateKeyCommand(p))
}

func isReadOnly(bucket *lifeboatv1.BackupBucket) bool { return bucket.Spec.ReadOnlyBy() != "" }

type rotateOptions struct {
	waiting
	hubNamespace string
	yes          bool
}

func newRotateKeyCommand(p plugin) *cobra.Command {
	var o rotateOptions
	command := buckets.verb(p, "rotate-key NAME", "Replace a bucket's key, without uploading its data again", o.run)
	command.Long = "It stores a new key in a new Secret and names that in the bucket's spec.keySecretRef. Once every cluster has it, the keeper encrypts the records and " +
		"the repositories' keys anew. The new key also opens all that the old one did. If a rotation is under way, it only waits for that one."
	bindHubNamespace(command, &o.hubNamespace)
	bindYes(command, &o.yes)
	o.bind(command, actionTimeout)
	return command
}

func (o *rotateOptions) run(ctx context.Context, s *session, bucket *lifeboatv1.BackupBucket) error {
	if bucket.Spec.IsVelero() {
		return fail(exitRefused, "bucket %s is Velero's, so it has no key of Lifeboat's and is never written to: name another", bucket.Name)
	}
	keyring := secrets.Uncached(s.hub, o.hubNamespace)
	key, ref, err := keyring.Key(ctx, bucket)
	if apierrors.IsForbidden(err) {
		return fail(exitRefused, "a rotation takes the right to read the bucket's key, and to create a Secret beside it (%w)", err)
	} else if err != nil {
		return fail(exitRefused, "the key of bucket %s can't be read. %w", bucket.Name, err)
	}
	if len(key.Generations()) > 1 && observeRotation(bucket, key, "").result == "" {
		s.say("A rotation of bucket %s is under way.", bucket.Name)
	} else if key, ref, err = o.rotate(ctx, s, keyring, bucket, key); err != nil {
		return err
	}
	result := fmt.Sprintf("bucket %s has a new key, in Secret %s: replace your copies of the old one, which no longer opens the bucket", bucket.Name, keyring.Locate(*ref))
	return buckets.follow(ctx, s, o.waiting, bucket, "", func(bucket *lifeboatv1.BackupBucket) observation { return observeRotation(bucket, key, result) })
}

func (o *rotateOptions) rotate(ctx context.Context, s *session, keyring *secrets.Keyring, bucket *lifeboatv1.BackupBucket, old credentials.Key) (credentials.Key, *lifeboatv1.SecretReference, error) {
	ready := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionReady)
	switch {
	case bucket.Spec.AsOf != nil:
		return nil, nil, fail(exitRefused, "spec.asOf makes bucket %s read-only: remove that field first", bucket.Name)
	case !ready.IsTrue() || bucket.Status.Key.Fingerprint != old.Fingerprint():
		return nil, nil, fail(exitRefused, "bucket %s is not Ready with its present key, so that may not be the one to replace. %s", bucket.Name, ready.Message)
	}
	if err := s.confirm(ctx, o.yes, fmt.Sprintf("Replace the key of bucket %s? Your copies of the present key will no longer open it.", bucket.Name)); err != nil {
		return nil, nil, err
	}
	key := old.Rotated()
	ref, err := keyring.StoreKey(ctx, s.hub, bucket.Name, secrets.RotatedKey(bucket.Name, key), key)
	if err != nil {
		return nil, nil, err
	}
	// Of two rotations at once, one must fail: neither key would open what the other has written.
	patch := fmt.Appendf(nil, `[{"op":"test","path":"/metadata/generation","value":%d},{"op":"add","path":"/spec/keySecretRef","value":{"namespace":%q,"name":%q}}]`,
		bucket.Generation, ref.Namespace, ref.Name)
	if err := s.hub.Patch(ctx, bucket, client.RawPatch(types.JSONPatchType, patch)); err != nil {
		return nil, nil, fmt.Errorf("cannot name Secret %s in bucket %s, whose spec may have changed meanwhile: run this again (%w)", keyring.Locate(*ref), bucket.Name, err)
	}
	s.say("The new key is in Secret %s.", keyring.Locate(*ref))
	return key, ref, nil
}

func observeRotation(bucket *lifeboatv1.BackupBucket, key credentials.Key, result string) observation {
	rotated := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionKeyRotated)
	switch {
	case !rotated.IsTrue():
		return observation{step: cmp.Or(rotated.Message, unseen)}
	case bucket.Status.Key.Fingerprint != key.Fingerprint():
		return observation{step: unseen}
	}
	return observation{result: cmp.Or(result, rotated.Message)}
}
