package hubrestore

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/hubsave"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

func (t target) locate(ref lifeboatv1.SecretReference) client.ObjectKey {
	return client.ObjectKey{Namespace: cmp.Or(ref.Namespace, t.namespace), Name: ref.Name}
}

// addBucketSecrets plans the Secrets of a bucket from what the survivor holds. A Secret that the hub has stays as it is.
func (p *plan) addBucketSecrets(saved *hubsave.Object, existing hubsave.Object, survivor holdings, hub target) error {
	bucket, spec := &lifeboatv1.BackupBucket{ObjectMeta: saved.ObjectMeta}, saved.Spec
	if existing.Name != "" {
		spec = existing.Spec
	}
	if err := json.Unmarshal(spec, &bucket.Spec); err != nil {
		return fmt.Errorf("read %s: %w", saved.Reference(), err)
	}
	if bucket.Spec.IsVelero() {
		return errors.Join(p.addCredentials(bucket, survivor, hub), p.addVeleroPassword(bucket, survivor, hub))
	}
	return errors.Join(p.addCredentials(bucket, survivor, hub), p.addKey(saved, bucket, survivor, hub))
}

// secretsOf is zero unless the cluster's store of that name is at the bucket's address.
func (h holdings) secretsOf(bucket *lifeboatv1.BackupBucket) credentials.Secrets {
	if held := h.stores[bucket.Name]; held.location.Bucket == bucket.Spec.Bucket && held.location.Endpoint == bucket.Spec.Endpoint {
		return held.secrets
	}
	return credentials.Secrets{}
}

// addVeleroPassword has nothing to do for a bucket with Velero's default password.
func (p *plan) addVeleroPassword(bucket *lifeboatv1.BackupBucket, survivor holdings, hub target) error {
	if bucket.Spec.KeySecretRef == nil {
		return nil
	}
	where := hub.locate(*bucket.Spec.KeySecretRef)
	if data, err := hub.secret(where); data != nil || err != nil {
		return err
	}
	if password := survivor.secretsOf(bucket).VeleroPassword; password != "" {
		p.secret(where)[lifeboatv1.SecretVeleroPassword] = []byte(password)
	} else {
		p.lack("Cluster %s does not hold the password of BackupBucket %s: copy Velero's Secret velero-repo-credentials to %s, or run hub restore again from a cluster that uses the bucket.",
			survivor.Name, bucket.Name, where)
	}
	return nil
}

func (p *plan) addCredentials(bucket *lifeboatv1.BackupBucket, survivor holdings, hub target) error {
	if bucket.Spec.Credentials == lifeboatv1.CredentialsWorkloadIdentity {
		return nil
	}
	where := hub.locate(bucket.Spec.SecretRef)
	if data, err := hub.secret(where); data != nil || err != nil {
		return err
	}
	held := survivor.secretsOf(bucket)
	if held.AccessKeyID+held.StorageKey == "" {
		p.lack("Cluster %s does not hold the credentials of BackupBucket %s: put them into Secret %s, or run hub restore again from a cluster that uses the bucket.",
			survivor.Name, bucket.Name, where)
		return nil
	}
	addEntries(p.secret(where), held, bucket.Spec.CredentialsFile)
	return nil
}

func (p *plan) secret(where client.ObjectKey) map[string][]byte {
	if p.secrets[where] == nil {
		p.secrets[where] = map[string][]byte{}
	}
	return p.secrets[where]
}

// addEntries writes credentials in the form in which the bucket reads them. Several buckets may each have a profile in one file.
func addEntries(data map[string][]byte, held credentials.Secrets, file lifeboatv1.CredentialsFile) {
	entries := map[string]string{
		lifeboatv1.SecretAccessKeyID: held.AccessKeyID, lifeboatv1.SecretSecretAccessKey: held.SecretAccessKey, lifeboatv1.SecretSessionToken: held.SessionToken,
		lifeboatv1.SecretStorageAccount: held.StorageAccount, lifeboatv1.SecretStorageKey: held.StorageKey,
	}
	maps.DeleteFunc(entries, func(_, value string) bool { return value == "" })
	if file == (lifeboatv1.CredentialsFile{}) || held.StorageKey != "" {
		for name, value := range entries {
			data[name] = []byte(value)
		}
		return
	}
	entry := cmp.Or(file.Key, lifeboatv1.SecretCredentialsFile)
	data[entry] = fmt.Appendf(data[entry], "[%s]\n", cmp.Or(file.Profile, "default"))
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		data[entry] = fmt.Appendf(data[entry], "%s = %s\n", strings.ToLower(name), entries[name])
	}
}

// addKey may change the saved spec. A bucket whose key is missing must name its Secret, or the hub would generate another key.
func (p *plan) addKey(saved *hubsave.Object, bucket *lifeboatv1.BackupBucket, survivor holdings, hub target) error {
	ref := cmp.Or(bucket.Spec.KeySecretRef, new(secrets.GeneratedKey(bucket.Name)))
	where, key := hub.locate(*ref), survivor.keyOf(bucket, saved.KeyFingerprint)
	data, err := hub.secret(where)
	switch has := credentials.Key(bytes.TrimSpace(data[lifeboatv1.SecretBucketKey])); {
	case err != nil:
		return err
	case len(has) > 0 && saved.KeyFingerprint != "" && !slices.Contains(has.Fingerprints(), saved.KeyFingerprint) && !key.Includes(has):
		return refuse("Secret %s on the hub holds another key than that of BackupBucket %s: restore to a new hub, or delete that Secret if no data depends on it", where, bucket.Name)
	case data != nil:
		return nil
	case key != nil:
		p.secret(where)[lifeboatv1.SecretBucketKey] = key
		return nil
	case saved.KeyFingerprint == "":
		// No key of the bucket was ever in use.
		if bucket.Spec.KeySecretRef != nil {
			p.lack("%s needs Secret %s, which is never saved: create it.", saved.Reference(), where)
		}
		return nil
	}
	p.lack("Cluster %s does not hold the key of BackupBucket %s, and the bucket's policies wait for it. The hub gets it from a cluster that has a copy, once that is linked. "+
		"Or unwrap it into the file key, and run: kubectl create secret generic %s -n %s --from-file key", survivor.Name, bucket.Name, where.Name, where.Namespace)
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(saved.Spec, &fields); err != nil {
		return err
	}
	fields["keySecretRef"], _ = json.Marshal(ref) // Two strings always have a JSON form.
	saved.Spec, err = json.Marshal(fields)
	return err
}

// checkOtherSecrets names the Secrets that any kind but a bucket refers to, which no site holds.
func (p *plan) checkOtherSecrets(object hubsave.Object, hub target) error {
	if object.GroupVersionKind() == hubsave.KindBucket {
		return nil
	}
	for _, ref := range secretRefsIn(object.Spec) {
		ref.Name, ref.Namespace = strings.TrimSpace(ref.Name), cmp.Or(ref.Namespace, object.Namespace)
		if len(validation.IsDNS1123Subdomain(ref.Name)) > 0 {
			continue // A request for it would fail, and one tenant's mistake must not hold up the restore.
		}
		if data, err := hub.secret(hub.locate(ref)); err != nil {
			return err
		} else if data == nil {
			p.lack("%s needs Secret %s, which is never saved: create it as it was.", object.Reference(), hub.locate(ref))
		}
	}
	return nil
}

// secretRefsIn finds the fields named secretRef, in objects at any depth.
func secretRefsIn(value json.RawMessage) (refs []lifeboatv1.SecretReference) {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(value, &fields) // What is no object has no fields.
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		var ref lifeboatv1.SecretReference
		if name == "secretRef" && json.Unmarshal(fields[name], &ref) == nil && ref.Name != "" {
			refs = append(refs, ref)
		} else {
			refs = append(refs, secretRefsIn(fields[name])...)
		}
	}
	return refs
}
