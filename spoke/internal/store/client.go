package store

import (
	"cmp"
	"crypto/x509"
	"net"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/seal"
)

const (
	dialTimeout = 5 * time.Second
	attempts    = 3
	retryPause  = 50 * time.Millisecond
)

// New returns the store at location. It uses the given secrets alone, and
// nothing from the environment or a metadata service.
func New(name string, location lifeboatv1.Location, secrets seal.Secrets) (*Store, error) {
	httpClient, err := Trusting(location.CACertificates)
	if err != nil {
		return nil, &Error{Store: name, Action: "connect", Err: err}
	}
	options := s3.Options{
		Region:       cmp.Or(location.Provider.Region, lifeboatv1.DefaultRegion),
		Credentials:  credentials.NewStaticCredentialsProvider(secrets.AccessKeyID, secrets.SecretAccessKey, ""),
		HTTPClient:   &clockedClient{HTTPClient: httpClient},
		UsePathStyle: true,
		Retryer:      quickRetries(),
		// Several stores refuse the CRC32 checksums that the SDK would add.
		RequestChecksumCalculation: aws.RequestChecksumCalculationWhenRequired,
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenRequired,
	}
	if location.Endpoint != "" {
		options.BaseEndpoint = &location.Endpoint
	}
	return &Store{
		name: name, bucket: location.Bucket, key: secrets.Key, ca: location.CACertificates,
		client: s3.New(options), failed: make(chan struct{}, 1),
	}, nil
}

// Trusting returns an HTTP client that trusts caCertificates beside the system's.
func Trusting(caCertificates []byte) (*awshttp.BuildableClient, error) {
	httpClient := awshttp.NewBuildableClient().WithDialerOptions(func(d *net.Dialer) { d.Timeout = dialTimeout })
	if len(caCertificates) == 0 {
		return httpClient, nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	if !roots.AppendCertsFromPEM(caCertificates) {
		return nil, errBadCA
	}
	return httpClient.WithTransportOptions(func(t *http.Transport) { t.TLSClientConfig.RootCAs = roots }), nil
}

// quickRetries has no retry budget, so that an outage leaves no trace in the client.
func quickRetries() aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			return time.Duration(attempt) * retryPause, nil
		})
	})
}

// withContentMD5 swaps the CRC32 that the SDK forces on DeleteObjects for the
// header that older stores insist on.
func withContentMD5(options *s3.Options) {
	options.APIOptions = append(options.APIOptions, func(stack *middleware.Stack) error {
		if _, err := stack.Finalize.Remove("AWSChecksum:ComputeInputPayloadChecksum"); err != nil {
			return err
		}
		return smithyhttp.AddContentChecksumMiddleware(stack)
	})
}
