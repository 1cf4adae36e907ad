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
	"strconv"
	"strings"

	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// Create makes the bucket, unless it exists. Whether an existing one is ours is for a probe to say.
func (s *Store) Create(ctx context.Context) error {
	request := &awss3.CreateBucketInput{Bucket: &s.bucket}
	// Amazon S3 needs every region named but its default, which it refuses. "auto" names none.
	if region := s.region(); region != lifeboatv1.DefaultRegion && region != "auto" {
		request.CreateBucketConfiguration = &types.CreateBucketConfiguration{LocationConstraint: types.BucketLocationConstraint(region)}
	}
	var failure, first error
	for _, r := range s.routes {
		// On a route that the store misreads, the request could write an object into another bucket.
		err := s.try(ctx, r)
		if objectstore.ErrorCode(err) == "NoSuchBucket" {
			_, err = r.CreateBucket(ctx, request)
			failure = cmp.Or(failure, err)
		}
		if code := objectstore.ErrorCode(err); err == nil || code == "BucketAlreadyOwnedByYou" || code == "BucketAlreadyExists" {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return s.wrap("create the bucket", s.bucket, s.suspectEndpoint(cmp.Or(failure, first)))
}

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

func (s *Store) claimKey() string {
	return claimPrefix + hex.EncodeToString(s.DeriveKey("", "key-check")[:16])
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
	ours := s.claimKey()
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

const (
	layouts = "lifeboat/"
	layout  = 1
)

// EnsureLayout fails with version.ErrNewer if a later release has changed the bucket's layout, so that what is under
// Root may be out of date. It makes no request if the last Check found the layout current.
func (s *Store) EnsureLayout(ctx context.Context) error {
	if s.layoutChecked.Load() {
		return nil
	}
	return s.fail("list", layouts, s.checkLayout(ctx))
}

func (s *Store) checkLayout(ctx context.Context) error {
	names, err := s.directories(ctx, layouts)
	if err != nil {
		return err
	}
	for _, name := range names {
		digits, versioned := strings.CutPrefix(name, "v")
		if found, malformed := strconv.Atoi(digits); versioned && malformed == nil && err == nil {
			err = version.CheckFormat(fmt.Sprintf("the directory %s%s/", layouts, name), found, layout)
		}
	}
	if s.layoutChecked.Store(err == nil); err != nil {
		s.keyChecked.Store(false) // So every change is refused too.
	}
	return err
}
