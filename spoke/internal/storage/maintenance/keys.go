package maintenance

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/envelope"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/hubsave"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

const (
	// wrappedDir holds the bucket's key, encrypted to the recipients.
	wrappedDir      = objectstore.Root + "_key/"
	maxWrappedBytes = 1 << 20
)

// keys keeps the wrapped key in the bucket, and brings the bucket to a rotated key.
type keys struct {
	store objectstore.Store
	// publish is told what has been found or done.
	publish func(lifeboatv1.KeyReport)
}

func (k keys) plan(ctx context.Context, order lifeboatv1.KeeperOrder) (work, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	key := k.store.Keyring().Key()
	state, err := k.store.KeyState(ctx)
	if err != nil {
		return nil, err
	}
	report := lifeboatv1.KeyReport{Fingerprint: key.Fingerprint()}
	// The wrapped key is there before anything is written with the key.
	stale, err := k.wrap(ctx, key, order.KeyRecipients, &report)
	if err != nil {
		return nil, err
	}
	newest, activated := len(key.Generations())-1, false
	if state.Active < newest && order.KeyDistributed == report.Fingerprint {
		if err := k.store.ActivateKey(ctx, report.Fingerprint); err != nil {
			return nil, err
		}
		activated = true
	}
	report.Rotated = state.Active == newest && len(state.Replaced) == 0
	err = keepLocked(ctx, k.store, state.Claim, report.Wrapped)
	if k.publish(report); err != nil {
		return nil, err
	}
	rekeying := activated || (state.Active == newest && !report.Rotated)
	if !rekeying && len(stale) == 0 {
		return nil, nil
	}
	return func(ctx context.Context, check checkLease) error {
		if err := leasedCall(ctx, check, func(ctx context.Context) error { return k.store.Delete(ctx, stale...) }); err != nil || !rekeying {
			return err
		}
		// A write that was under way at the activation has the old key, so only a later pass that finds nothing ends the rotation.
		if changed, err := k.rekey(ctx, check); err != nil || changed || activated {
			return err
		}
		if err := leasedCall(ctx, check, func(ctx context.Context) error { return k.store.Delete(ctx, state.Replaced...) }); err != nil {
			return err
		}
		report.Rotated = true
		k.publish(report)
		return nil
	}, nil
}

// leasedCall makes one short call, unless the lease has run out.
func leasedCall(ctx context.Context, check checkLease, call func(context.Context) error) error {
	if _, err := check(); err != nil {
		return err
	}
	return objectstore.RetryCall(ctx, callTimeout, call)
}

// wrappedName depends on the content, which the keeper can't decrypt, so that it sees whether that is still what a keeper wrote.
func wrappedName(key credentials.Key, recipients credentials.Recipients, content []byte) string {
	mac := hmac.New(sha256.New, key.Derive("", "wrapped key"))
	mac.Write([]byte(recipients.Digest()))
	mac.Write(content)
	return wrappedDir + hex.EncodeToString(mac.Sum(nil)[:8]) + ".age"
}

// wrap stores the key for the recipients unless it is there, and returns the objects that are for another key or other recipients.
// Without recipients it leaves what is there: a spec that was written again after a loss may have forgotten them.
func (k keys) wrap(ctx context.Context, key credentials.Key, recipients credentials.Recipients, report *lifeboatv1.KeyReport) (stale []string, _ error) {
	if len(recipients) == 0 {
		return nil, nil
	}
	found, err := k.store.List(ctx, wrappedDir)
	if err != nil {
		return nil, err
	}
	for _, object := range found {
		content, err := k.store.Get(ctx, object.Key, maxWrappedBytes)
		if err != nil && !errors.Is(err, objectstore.ErrNotFound) && !errors.Is(err, objectstore.ErrTooLarge) {
			return nil, err
		}
		if report.Wrapped == "" && wrappedName(key, recipients, content) == object.Key {
			report.Wrapped = object.Key
		} else {
			stale = append(stale, object.Key)
		}
	}
	if report.Wrapped == "" {
		content, err := recipients.Wrap(key)
		if err == nil {
			err = k.store.Put(ctx, wrappedName(key, recipients, content), content)
		}
		if err != nil {
			k.publish(lifeboatv1.KeyReport{Fingerprint: report.Fingerprint})
			return nil, err
		}
		report.Wrapped = wrappedName(key, recipients, content)
	}
	report.Recipients = recipients.Digest()
	return stale, nil
}

// keepLocked keeps the claim, the wrapped key and each hub's newest save locked for longer than any backup. If wrapped is empty, that is whichever was left in the bucket.
func keepLocked(ctx context.Context, s objectstore.Store, claim, wrapped string) error {
	if s.ImmutableFor() == 0 {
		return nil
	}
	found, err := s.ListPrefix(ctx, cmp.Or(wrapped, wrappedDir))
	if err != nil {
		return err
	}
	keys, err := hubsave.Newest(ctx, s)
	if err != nil {
		return err
	}
	for _, object := range found {
		keys = append(keys, object.Key)
	}
	for _, key := range append(keys, claim) {
		until, err := s.LockedUntil(ctx, key)
		if err == nil && until.Before(dueLock(s)) {
			_, err = s.Lock(ctx, objectstore.SharedLock(s), key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dueLock is the time before which a shared lock must not end, so that no commit has to wait for its extension.
func dueLock(s objectstore.Store) time.Time {
	return objectstore.RecordLock(s).Add(objectstore.LockStep(s) / 2)
}

// rekey encrypts every record and every repository's keys with the active key, and reports whether any had another.
func (k keys) rekey(ctx context.Context, check checkLease) (bool, error) {
	names, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) ([]string, error) { return recoverypoint.Namespaces(ctx, k.store) })
	if err != nil {
		return false, err
	}
	changed := make([]bool, len(names))
	err = parallelize(ctx, len(names), func(i int) (err error) {
		if changed[i], err = k.rekeyNamespace(ctx, check, names[i]); err != nil {
			return fmt.Errorf("namespace %s: %w", names[i], err)
		}
		return nil
	})
	return slices.Contains(changed, true), err
}

func (k keys) rekeyNamespace(ctx context.Context, check checkLease, namespace string) (changed bool, _ error) {
	apply := func(rekey func(context.Context) (bool, error)) error {
		return leasedCall(ctx, check, func(ctx context.Context) error {
			did, err := rekey(ctx)
			changed = changed || did
			return err
		})
	}
	for _, records := range append(recoverypoint.Directories(namespace), backuprecord.Directory(namespace)) {
		objects, err := objectstore.Retry(ctx, callTimeout, func(ctx context.Context) ([]objectstore.Object, error) { return k.store.List(ctx, records.Path) })
		for i := 0; i < len(objects) && err == nil; i++ {
			err = apply(func(ctx context.Context) (bool, error) {
				return envelope.Rekey(ctx, k.store, records.Owner, objects[i].Key)
			})
		}
		if err != nil {
			return changed, err
		}
	}
	ids, err := listRepositories(ctx, k.store, namespace)
	for i := 0; i < len(ids) && err == nil; i++ {
		err = apply(func(ctx context.Context) (bool, error) { return repository.Rekey(ctx, k.store, namespace, ids[i]) })
	}
	return changed, err
}
