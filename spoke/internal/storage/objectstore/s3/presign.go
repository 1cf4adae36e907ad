package s3

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// ownURLLifetime is for the URLs that the agent uses itself, at once.
const ownURLLifetime = time.Minute

// Presign returns a URL with which anyone can make that one request, until lifetime has passed or
// temporary credentials have ended. It refuses to sign changes to a bucket that belongs to another key.
// For a PUT its error is ErrUnsafeUpload, unless a probe has shown that the URL can't be made to copy.
func (s *Store) Presign(ctx context.Context, request objectstore.Request, lifetime time.Duration) (string, error) {
	if request.Method == http.MethodPut && !s.refusesCopies.Load() {
		return "", &objectstore.Error{Store: s.name, Action: "presign", Key: request.Key, Err: objectstore.ErrUnsafeUpload}
	}
	return s.checkedURL(ctx, request, lifetime)
}

// Relay streams an upload to the store for someone whom Presign has refused a URL.
func (s *Store) Relay(ctx context.Context, key, md5 string, body io.Reader, size int64) error {
	url, err := s.checkedURL(ctx, objectstore.Request{Method: http.MethodPut, Key: key, MD5: md5}, ownURLLifetime)
	if err != nil {
		return err
	}
	return s.urls.Put(ctx, url, md5, body, size)
}

func (s *Store) checkedURL(ctx context.Context, request objectstore.Request, lifetime time.Duration) (string, error) {
	if request.Method != http.MethodGet {
		if err := s.ensureKey(ctx); err != nil {
			return "", s.fail("write", request.Key, err)
		}
	}
	url, err := s.presign(ctx, request, lifetime)
	return url, s.fail("presign", request.Key, err)
}

func (s *Store) presign(ctx context.Context, request objectstore.Request, lifetime time.Duration) (string, error) {
	r, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	var (
		signer = awss3.NewPresignClient(r.Client, func(o *awss3.PresignOptions) { o.Expires, o.Presigner = lifetime, r })
		key    = s.prefix + request.Key
		signed *v4.PresignedHTTPRequest
	)
	switch request.Method {
	case http.MethodGet:
		signed, err = signer.PresignGetObject(ctx, &awss3.GetObjectInput{Bucket: &s.bucket, Key: &key})
	case http.MethodPut:
		signed, err = signer.PresignPutObject(ctx, &awss3.PutObjectInput{Bucket: &s.bucket, Key: &key, ContentMD5: &request.MD5})
	case http.MethodDelete:
		signed, err = signer.PresignDeleteObject(ctx, &awss3.DeleteObjectInput{Bucket: &s.bucket, Key: &key})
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
	signed, header, err := newSigner().PresignHTTP(ctx, credentials, request, payloadHash, service, region, now.Add(time.Duration(r.clockSkew.Load())), options...)
	if err != nil {
		return "", nil, err
	}
	parsed, err := request.URL.Parse(signed)
	if err != nil {
		return "", nil, objectstore.ErrBadURL
	}
	return r.locate(parsed).String(), header, nil
}
