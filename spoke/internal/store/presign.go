package store

import (
	"context"
	"fmt"
	"net/http"
	"time"

	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// Presign returns a URL with which anyone can GET, PUT or DELETE that one key
// until lifetime has passed. Only the host is signed, so its holder may add Range
// or Content-MD5. It refuses to sign changes to a bucket that belongs to another key.
func (s *Store) Presign(ctx context.Context, method, key string, lifetime time.Duration) (string, error) {
	if method != http.MethodGet {
		if err := s.ensureKey(ctx); err != nil {
			return "", s.fail("write", key, err)
		}
	}
	var (
		signer = s3.NewPresignClient(s.client, s3.WithPresignExpires(lifetime), s.byStoreClock)
		signed *v4.PresignedHTTPRequest
		err    error
	)
	switch method {
	case http.MethodGet:
		signed, err = signer.PresignGetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: &key})
	case http.MethodPut:
		signed, err = signer.PresignPutObject(ctx, &s3.PutObjectInput{Bucket: &s.bucket, Key: &key})
	case http.MethodDelete:
		signed, err = signer.PresignDeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: &key})
	default:
		return "", fmt.Errorf("cannot presign %q: use GET, PUT or DELETE", method)
	}
	if err != nil {
		return "", s.fail("presign", key, err)
	}
	return signed.URL, nil
}
