// Package s3 implements objectstore.Store for Amazon S3 and compatible servers.
package s3

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const deletesAtOnce = 16

// Store implements objectstore.Store.
type Store struct {
	name           string
	location       lifeboatv1.Location
	bucket, prefix string
	key            []byte
	secrets        atomic.Pointer[credentials.Secrets]
	network        objectstore.Network
	urls           *objectstore.URLClient

	// routes are the ways in which the bucket might be addressed, and route is the one that has worked.
	routes []*route
	route  atomic.Pointer[route]

	// keyChecked is set while the bucket is known to belong to our key.
	keyChecked atomic.Bool
	// layoutChecked is set while it is known to have no later layout.
	layoutChecked atomic.Bool
	// copyTried is set once a probe has found out whether the store refuses to turn an upload into a copy.
	copyTried, refusesCopies atomic.Bool
	// failed asks the prober to probe the store soon.
	failed chan struct{}
}

var _ objectstore.Store = (*Store)(nil)

// Name is the name of the store's BackupBucket.
func (s *Store) Name() string { return s.name }

// Network is how the store is connected to.
func (s *Store) Network() objectstore.Network { return s.network }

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

// Delete removes objects, of which some may be gone already. It refuses to
// delete from a bucket that belongs to another key.
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	if len(keys) == 0 {
		return nil
	}
	err := s.ensureKey(ctx)
	if err == nil {
		err = s.delete(ctx, keys...)
	}
	return s.fail("delete", keys[0], err)
}

func (s *Store) put(ctx context.Context, key string, body []byte) error {
	r, err := s.connect(ctx)
	if err != nil {
		return err
	}
	// Object Lock demands a checksum, and this is the one that every store takes.
	_, err = r.PutObject(ctx, &awss3.PutObjectInput{Bucket: &s.bucket, Key: new(s.prefix + key), Body: bytes.NewReader(body), ContentMD5: new(md5Of(body))})
	return err
}

// open begins to read an object, or the range of it if one is given.
func (s *Store) open(ctx context.Context, key string, byteRange *string) (io.ReadCloser, error) {
	r, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	object, err := r.GetObject(ctx, &awss3.GetObjectInput{Bucket: &s.bucket, Key: new(s.prefix + key), Range: byteRange})
	switch {
	case err == nil:
		return object.Body, nil
	case objectstore.ErrorCode(err) == "NoSuchKey", objectstore.Forbidden(err) && s.provenAbsent(ctx, key):
		return nil, objectstore.ErrNotFound
	}
	return nil, err
}

func (s *Store) get(ctx context.Context, key string, limit int64) ([]byte, error) {
	object, err := s.open(ctx, key, nil)
	if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }()

	body, err := io.ReadAll(http.MaxBytesReader(nil, object, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fmt.Errorf("%w of %d bytes", objectstore.ErrTooLarge, limit)
	}
	if err != nil {
		return nil, err
	}
	return body, nil
}

// delete makes a request for each key. Google Cloud Storage long had no DeleteObjects, and others differ on its checksum.
func (s *Store) delete(ctx context.Context, keys ...string) error {
	r, err := s.connect(ctx)
	if err != nil {
		return err
	}
	deletes, ctx := errgroup.WithContext(ctx)
	deletes.SetLimit(deletesAtOnce)
	for _, key := range keys {
		deletes.Go(func() error {
			if _, err := r.DeleteObject(ctx, &awss3.DeleteObjectInput{Bucket: &s.bucket, Key: new(s.prefix + key)}); objectstore.ErrorCode(err) != "NoSuchKey" {
				return err
			}
			return nil
		})
	}
	return deletes.Wait()
}

// Read streams length bytes of an object from offset, or all of it if length is
// negative. It yields fewer if the object ends sooner. Its error may be ErrNotFound.
func (s *Store) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	var byteRange *string
	if length > 0 {
		byteRange = new(fmt.Sprintf("bytes=%d-%d", offset, offset+length-1))
	}
	body, err := s.open(ctx, key, byteRange)
	switch {
	case err == nil && length == 0:
		return http.NoBody, body.Close()
	case objectstore.HTTPStatus(err) == http.StatusRequestedRangeNotSatisfiable:
		return http.NoBody, nil
	}
	return body, s.fail("read", key, err)
}

// Write is Put for a large body, which it neither copies nor hashes for the signature.
func (s *Store) Write(ctx context.Context, key string, body io.ReadSeeker, size int64) error {
	if err := s.ensureKey(ctx); err != nil {
		return s.fail("write", key, err)
	}
	sum, err := objectstore.ContentMD5(body)
	if err != nil {
		return err
	}
	r, err := s.connect(ctx)
	if err != nil {
		return s.fail("write", key, err)
	}
	_, err = r.PutObject(ctx,
		&awss3.PutObjectInput{Bucket: &s.bucket, Key: new(s.prefix + key), Body: body, ContentLength: &size, ContentMD5: &sum},
		awss3.WithAPIOptions(v4.SwapComputePayloadSHA256ForUnsignedPayloadMiddleware),
		func(o *awss3.Options) { o.ContinueHeaderThresholdBytes = -1 })
	return s.fail("write", key, err)
}

func md5Of(body []byte) string {
	sum := md5.Sum(body)
	return base64.StdEncoding.EncodeToString(sum[:])
}

var (
	errWrongBytes    = errors.New("it returned other bytes than were written")
	errBrokenListing = errors.New("the store cut a listing short and gave no way to continue it")
)

// wrap adds the store, action and key to an error, unless it is nil.
func (s *Store) wrap(action, key string, err error) error {
	if err == nil {
		return nil
	}
	return &objectstore.Error{Store: s.name, Action: action, Key: key, Err: err}
}

// fail is wrap, and also asks for a probe if the error may be the store's fault.
func (s *Store) fail(action, key string, err error) error {
	if err != nil && !errors.Is(err, objectstore.ErrNotFound) && !errors.Is(err, objectstore.ErrTooLarge) && !errors.Is(err, context.Canceled) {
		select {
		case s.failed <- struct{}{}:
		default:
		}
	}
	return s.wrap(action, key, err)
}
