package objectstore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// ownURLLifetime is for the URLs that the agent uses itself, at once.
const ownURLLifetime = time.Minute

// ErrUnsafeUpload means that a URL to write one key might be good for reading another.
var ErrUnsafeUpload = errors.New("it is not known to refuse an unsigned x-amz-copy-source")

// Request is what a presigned URL allows.
type Request struct {
	// Method is GET, PUT or DELETE.
	Method, Key string
	// MD5 is the Content-MD5 of a PUT. It is signed, so the URL writes no other body.
	MD5 string
}

// Presign returns a URL with which anyone can make that one request, until lifetime has passed or
// temporary credentials have ended. It refuses to sign changes to a bucket that belongs to another key.
// For a PUT its error is ErrUnsafeUpload, unless a probe has shown that the URL can't be made to copy.
func (s *Store) Presign(ctx context.Context, request Request, lifetime time.Duration) (string, error) {
	if request.Method == http.MethodPut && !s.refusesCopies.Load() {
		return "", &Error{Store: s.name, Action: "presign", Key: request.Key, Err: ErrUnsafeUpload}
	}
	return s.checkedURL(ctx, request, lifetime)
}

// Relay streams an upload to the store for someone whom Presign has refused a URL.
func (s *Store) Relay(ctx context.Context, key, md5 string, body io.Reader, size int64) error {
	url, err := s.checkedURL(ctx, Request{Method: http.MethodPut, Key: key, MD5: md5}, ownURLLifetime)
	if err != nil {
		return err
	}
	return s.urls.Put(ctx, url, md5, body, size)
}

func (s *Store) checkedURL(ctx context.Context, request Request, lifetime time.Duration) (string, error) {
	if request.Method != http.MethodGet {
		if err := s.ensureKey(ctx); err != nil {
			return "", s.fail("write", request.Key, err)
		}
	}
	url, err := s.presign(ctx, request, lifetime)
	return url, s.fail("presign", request.Key, err)
}

func (s *Store) presign(ctx context.Context, request Request, lifetime time.Duration) (string, error) {
	r, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	var (
		signer = s3.NewPresignClient(r.Client, func(o *s3.PresignOptions) { o.Expires, o.Presigner = lifetime, r })
		key    = s.prefix + request.Key
		signed *v4.PresignedHTTPRequest
	)
	switch request.Method {
	case http.MethodGet:
		signed, err = signer.PresignGetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: &key})
	case http.MethodPut:
		signed, err = signer.PresignPutObject(ctx, &s3.PutObjectInput{Bucket: &s.bucket, Key: &key, ContentMD5: &request.MD5})
	case http.MethodDelete:
		signed, err = signer.PresignDeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: &key})
	default:
		err = fmt.Errorf("the method is %q: use GET, PUT or DELETE", request.Method)
	}
	if err != nil {
		return "", err
	}
	return signed.URL, nil
}

// PresignHTTP signs as the SDK would, but by the store's clock. The SDK corrects the signatures of its own
// requests by that, but not a presigned URL, which a clock that is minutes behind would issue expired.
func (r *route) PresignHTTP(ctx context.Context, credentials aws.Credentials, request *http.Request,
	payloadHash, service, region string, now time.Time, options ...func(*v4.SignerOptions),
) (string, http.Header, error) {
	signed, header, err := newSigner().PresignHTTP(ctx, credentials, request, payloadHash, service, region, now.Add(time.Duration(r.lead.Load())), options...)
	if err != nil {
		return "", nil, err
	}
	parsed, err := request.URL.Parse(signed)
	if err != nil {
		return "", nil, errBadURL
	}
	return r.locate(parsed).String(), header, nil
}
