package s3

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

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

// Stat describes an object. Its error may be ErrNotFound.
func (s *Store) Stat(ctx context.Context, key string) (objectstore.Object, error) {
	// A listing tells a missing key from a missing bucket or right, which HEAD cannot.
	objects, err := s.ListPrefix(ctx, key)
	if err != nil {
		return objectstore.Object{}, err
	}
	if len(objects) == 0 || objects[0].Key != key {
		return objectstore.Object{}, s.fail("read", key, objectstore.ErrNotFound)
	}
	return objects[0], nil
}

// ListPrefix is List for the keys that begin with prefix, which need not be a directory.
func (s *Store) ListPrefix(ctx context.Context, prefix string) ([]objectstore.Object, error) {
	objects, err := s.list(ctx, prefix)
	return objects, s.fail("list", prefix, err)
}

// Directories returns the sorted names of the directories directly under the
// directory prefix, or an error: never part of them.
func (s *Store) Directories(ctx context.Context, prefix string) ([]string, error) {
	if prefix != "" {
		prefix = strings.TrimSuffix(prefix, "/") + "/"
	}
	names, err := s.directories(ctx, prefix)
	return names, s.fail("list", prefix, err)
}

func (s *Store) directories(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	err := s.eachPage(ctx, prefix, new("/"), func(page *awss3.ListObjectsV2Output) {
		for _, common := range page.CommonPrefixes {
			names = append(names, strings.TrimSuffix(strings.TrimPrefix(aws.ToString(common.Prefix), s.prefix+prefix), "/"))
		}
	})
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
