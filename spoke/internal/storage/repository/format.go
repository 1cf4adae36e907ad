package repository

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kopia/kopia/repo/format"
	"k8s.io/utils/lru"

	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	maxFormatBytes = 1 << 20
	cachedFormats  = 4096
)

// Passwords returns the kopia passwords that a namespace's repositories may have, newest first. There are several after a rotation of the key.
func Passwords(ctx context.Context, s objectstore.Store, namespace string) ([]string, error) {
	if s.IsVelero() {
		return []string{s.VeleroPassword()}, nil
	}
	keys, err := s.ReadKeys(ctx, namespace, credentials.Repository)
	passwords := make([]string, len(keys))
	for i, key := range keys {
		passwords[i] = hex.EncodeToString(key)
	}
	return passwords, err
}

func activePassword(ctx context.Context, s objectstore.Store, namespace string) (string, error) {
	key, err := s.WriteKey(ctx, namespace, credentials.Repository)
	return hex.EncodeToString(key), err
}

// formatBlob holds a repository's keys in memory, so that a verdict is of the very bytes that it is cached by.
type formatBlob struct {
	Blobs
	data []byte
}

// readFormat returns an empty blob for one that is missing or too large.
func readFormat(ctx context.Context, s objectstore.Store, namespace, id string) (*formatBlob, error) {
	data, err := s.Get(ctx, PrefixIn(s, namespace, id)+format.KopiaRepositoryBlobID, maxFormatBytes)
	if errors.Is(err, objectstore.ErrNotFound) || errors.Is(err, objectstore.ErrTooLarge) {
		err = nil
	}
	return &formatBlob{Direct(s, namespace, id), data}, err
}

func (f *formatBlob) Get(context.Context, string, int64, int64) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(f.data)), nil
}

func (f *formatBlob) Put(_ context.Context, id string, body io.ReadSeeker, _ int64) (err error) {
	if id == format.KopiaRepositoryBlobID {
		f.data, err = io.ReadAll(body)
	}
	return err
}

func (f *formatBlob) open(ctx context.Context, password string) (*format.Manager, error) {
	return format.NewManager(ctx, newStorage(f), "", time.Hour, password, time.Now)
}

// fittingPasswords caches whether a password opens a blob, by the digest of both, because deriving the key is slow.
var fittingPasswords = lru.New(cachedFormats)

// password returns the first that opens the blob, or "" if it is corrupt. A wrong key looks the same, but
// then the store refuses to create another repository.
func (f *formatBlob) password(ctx context.Context, passwords ...string) (string, error) {
	for _, password := range passwords {
		key := sha256.Sum256(fmt.Appendf(nil, "%q %q", password, f.data))
		fits, cached := fittingPasswords.Get(key)
		if !cached {
			_, err := f.open(ctx, password)
			if ctx.Err() != nil {
				return "", context.Cause(ctx)
			}
			// A format that is too new is not corrupt. Open reports it.
			fits = !errors.Is(readFailure(ctx, err), ErrDamaged)
			fittingPasswords.Add(key, fits)
		}
		if fits == true {
			return password, nil
		}
	}
	return "", nil
}

// Rekey gives a repository the password of the key that is now written with, and reports whether it had another.
// The keys that encrypt its data stay the same. It leaves a corrupt repository to verification.
func Rekey(ctx context.Context, s objectstore.Store, namespace, id string) (changed bool, _ error) {
	stored, readErr := readFormat(ctx, s, namespace, id)
	passwords, passwordsErr := Passwords(ctx, s, namespace)
	active, activeErr := activePassword(ctx, s, namespace)
	if err := errors.Join(readErr, passwordsErr, activeErr); err != nil {
		return false, err
	}
	current, err := stored.password(ctx, passwords...)
	if err != nil || current == "" || current == active {
		return false, err
	}
	keys, err := stored.open(ctx, current)
	if err == nil {
		err = keys.ChangePassword(ctx, active)
	}
	if err != nil {
		return false, readFailure(ctx, err)
	}
	key := Prefix(namespace, id) + format.KopiaRepositoryBlobID
	until, err := s.LockedUntil(ctx, key)
	// The password encrypts kopia.blobcfg too, and two blobs can't change at once. kopia does without that one.
	if err == nil {
		err = s.Delete(ctx, Prefix(namespace, id)+format.KopiaBlobCfgBlobID)
	}
	if err == nil {
		err = s.Replace(ctx, key, stored.data, until)
	}
	return true, err
}
