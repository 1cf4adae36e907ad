package store

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// clockedClient learns the store's time from its answers. The SDK corrects the signatures of its own
// requests by that, but not a presigned URL, which a clock that is minutes behind would issue expired.
type clockedClient struct {
	s3.HTTPClient
	// lead is how far the store's clock is ahead of ours.
	lead atomic.Int64
}

func (c *clockedClient) Do(request *http.Request) (*http.Response, error) {
	response, err := c.HTTPClient.Do(request)
	if err != nil {
		return nil, err
	}
	if stamp, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		c.lead.Store(int64(time.Until(stamp)))
	}
	return response, nil
}

// PresignHTTP signs as the SDK would, but by the store's clock.
func (c *clockedClient) PresignHTTP(ctx context.Context, credentials aws.Credentials, request *http.Request,
	payloadHash, service, region string, now time.Time, options ...func(*v4.SignerOptions),
) (string, http.Header, error) {
	signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return signer.PresignHTTP(ctx, credentials, request, payloadHash, service, region, now.Add(time.Duration(c.lead.Load())), options...)
}

// byStoreClock is an option for a presigning client.
func (s *Store) byStoreClock(options *s3.PresignOptions) {
	options.Presigner, _ = s.client.Options().HTTPClient.(s3.HTTPPresignerV4)
}
