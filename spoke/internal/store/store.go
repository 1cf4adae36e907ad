// Package store is the agent's one S3 client. It retries only briefly: callers
// give every call a deadline.
package store

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
)

// deleteBatch is the most keys that one DeleteObjects request takes.
const deleteBatch = 1000

// Store is one bucket. It is safe for concurrent use.
type Store struct {
	name   string
	bucket string
	key    []byte
	ca     []byte
	client *s3.Client

	// keyChecked is set while the bucket is known to belong to our key.
	keyChecked atomic.Bool
	// layoutChecked is set while it is known to have no later layout.
	layoutChecked atomic.Bool
	// failed asks whoever probes the store to do so soon.
	failed chan struct{}
}

// Object is an entry of a listing.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
}

// Name is the name of the store's BackupBucket.
func (s *Store) Name() string { return s.name }

// CACertificates are the PEM certificates that the store is trusted by, beside the system's.
func (s *Store) CACertificates() []byte { return s.ca }

// Put writes an object. It refuses to write to a bucket that belongs to another key.
func (s *Store) Put(ctx context.Context, key string, body []byte) error {
	if err := s.ensureKey(ctx); err != nil {
		return s.fail("write", key, err)
	}
	return s.fail("write", key, s.put(ctx, key, body))
}

// Get reads an object of at most limit bytes. Its error may be ErrNotFound or ErrTooLarge.
func (s *Store) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	body, err := s.get(ctx, key, limit)
	return body, s.fail("read", key, err)
}

// List returns every object under the directory prefix, in the order of their
// keys, or an error: never part of them.
func (s *Store) List(ctx context.Context, prefix string) ([]Object, error) {
	if prefix != "" && !strings.HasSuffix(prefix, "/") {
		prefix += "/"
	}
	objects, err := s.list(ctx, prefix)
	return objects, s.fail("list", prefix, err)
}

// Delete removes objects, of which some may be gone already. It refuses to
// delete from a bucket that belongs to another key.
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	for batch := range slices.Chunk(keys, deleteBatch) {
		err := s.ensureKey(ctx)
		if err == nil {
			err = s.delete(ctx, batch...)
		}
		if err != nil {
			return s.fail("delete", batch[0], err)
		}
	}
	return nil
}

func (s *Store) put(ctx context.Context, key string, body []byte) error {
	// Object Lock demands a checksum, and this is the one that every store takes.
	sum := md5.Sum(body)
	_, err := s.client.PutObject(ctx, &s3.PutObjectInput{
		Bucket: &s.bucket, Key: &key, Body: bytes.NewReader(body),
		ContentMD5: aws.String(base64.StdEncoding.EncodeToString(sum[:])),
	})
	return err
}

func (s *Store) get(ctx context.Context, key string, limit int64) ([]byte, error) {
	object, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: &key})
	if err != nil {
		if errorCode(err) == "NoSuchKey" || (httpStatus(err) == http.StatusForbidden && s.provenAbsent(ctx, key)) {
			return nil, ErrNotFound
		}
		return nil, err
	}
	defer func() { _ = object.Body.Close() }()

	body, err := io.ReadAll(http.MaxBytesReader(nil, object.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
	}
	if err != nil {
		return nil, err
	}
	return body, nil
}

// provenAbsent tells a store that hides a missing key behind 403 from one that refuses us.
func (s *Store) provenAbsent(ctx context.Context, key string) bool {
	objects, err := s.list(ctx, key)
	return err == nil && !slices.ContainsFunc(objects, func(o Object) bool { return o.Key == key })
}

func (s *Store) list(ctx context.Context, prefix string) ([]Object, error) {
	var objects []Object
	request := &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &prefix}
	usedTokens := map[string]bool{"": true}
	for {
		page, err := s.client.ListObjectsV2(ctx, request)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Contents {
			objects = append(objects, Object{aws.ToString(entry.Key), aws.ToInt64(entry.Size), aws.ToTime(entry.LastModified)})
		}
		if !aws.ToBool(page.IsTruncated) {
			slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
			return objects, nil
		}
		token := aws.ToString(page.NextContinuationToken)
		if usedTokens[token] {
			return nil, errBrokenListing
		}
		usedTokens[token] = true
		request.ContinuationToken = &token
	}
}

func (s *Store) delete(ctx context.Context, keys ...string) error {
	batch := &types.Delete{Quiet: aws.Bool(true)}
	for _, key := range keys {
		batch.Objects = append(batch.Objects, types.ObjectIdentifier{Key: &key})
	}
	result, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &s.bucket, Delete: batch}, withContentMD5)
	if err != nil {
		return err
	}
	for _, refusal := range result.Errors {
		if code := aws.ToString(refusal.Code); code != "NoSuchKey" {
			return &smithy.GenericAPIError{Code: code}
		}
	}
	return nil
}
