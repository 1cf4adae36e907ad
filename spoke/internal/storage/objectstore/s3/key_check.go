package s3

import (
	"cmp"
	"context"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// claimPrefix holds an object that is named by a fingerprint of the bucket's encryption key. Each key has its
// own name, so claims never overwrite each other, and no conditional write is needed.
const claimPrefix = objectstore.Root + "_key-check/"

// DeriveKey returns the 32-byte key for one purpose in one namespace. It tells
// nothing about the bucket's key or any other derived key.
func (s *Store) DeriveKey(namespace, purpose string) []byte {
	key, err := hkdf.Key(sha256.New, s.key, []byte("lifeboat/v1"), fmt.Sprintf("%d:%s%s", len(namespace), namespace, purpose), sha256.Size)
	if err != nil {
		// HKDF refuses only lengths that the hub never sends.
		panic(err)
	}
	return key
}

func (s *Store) ensureKey(ctx context.Context) error {
	if s.keyChecked.Load() {
		return nil
	}
	return s.checkKey(ctx)
}

// checkKey verifies that the bucket has our layout and belongs to our key, and claims it if it is new.
func (s *Store) checkKey(ctx context.Context) error {
	if err := s.checkLayout(ctx); err != nil {
		return err
	}
	ours := claimPrefix + hex.EncodeToString(s.DeriveKey("", "key-check")[:16])
	claims, err := s.list(ctx, claimPrefix)
	switch {
	case err != nil:
		return err
	case len(claims) == 0:
		err = s.claim(ctx, ours)
	case oldest(claims).Key != ours:
		err = objectstore.ErrWrongKey
	}
	s.keyChecked.Store(err == nil)
	return err
}

// claim writes our claim, and deletes it again if another key's has appeared meanwhile. Of two racing keys at least one sees the other.
func (s *Store) claim(ctx context.Context, ours string) error {
	if err := s.put(ctx, ours, []byte("This object's name identifies the key that protects Lifeboat's data here.\n")); err != nil {
		return err
	}
	claims, err := s.list(ctx, claimPrefix)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(claims, func(claim objectstore.Object) bool { return claim.Key != ours }) {
		return errors.Join(objectstore.ErrWrongKey, s.delete(ctx, ours))
	}
	return nil
}

// oldest picks the winner if the loser of a race died before it could delete its claim.
func oldest(claims []objectstore.Object) objectstore.Object {
	return slices.MinFunc(claims, func(a, b objectstore.Object) int {
		return cmp.Or(a.Modified.Compare(b.Modified), cmp.Compare(a.Key, b.Key))
	})
}
