package s3server

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

// StoreVariable holds an Account as JSON. It points BucketForTest at a server that already runs.
const StoreVariable = "LIFEBOAT_TEST_STORE"

// Account is a way into an S3 server of any make.
type Account struct{ Endpoint, AccessKey, SecretKey, SessionToken string }

// Client is a new client with the account's credentials. It does not retry.
func (a Account) Client(transport *http.Transport) *s3.Client {
	return s3.New(s3.Options{
		BaseEndpoint: &a.Endpoint, Region: Region, UsePathStyle: true,
		Credentials: awscredentials.NewStaticCredentialsProvider(a.AccessKey, a.SecretKey, a.SessionToken),
		HTTPClient:  &http.Client{Transport: transport},
		Retryer:     aws.NopRetryer{},
	})
}

// Bucket is a test's own bucket, as Lifeboat is told of it.
type Bucket struct {
	lifeboatv1.Location
	credentials.Secrets
	// Client reaches the bucket without Lifeboat.
	Client *s3.Client
}

// BucketForTest makes an empty bucket on the server that StoreVariable names, or else on one that ends with the test.
func BucketForTest(t testing.TB) Bucket {
	t.Helper()
	var account Account
	if given := os.Getenv(StoreVariable); given == "" {
		account = ForTest(t, Options{}).account()
	} else if err := json.Unmarshal([]byte(given), &account); err != nil {
		t.Fatalf("$%s: %v", StoreVariable, err)
	}
	b := Bucket{
		lifeboatv1.Location{Endpoint: account.Endpoint, Bucket: "test-" + strings.ToLower(rand.Text()[:12])},
		credentials.Secrets{AccessKeyID: account.AccessKey, SecretAccessKey: account.SecretKey, SessionToken: account.SessionToken, Key: []byte(rand.Text())},
		account.Client(&http.Transport{DisableCompression: true}),
	}
	if _, err := b.Client.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: &b.Bucket}); err != nil {
		t.Fatal(err)
	}
	return b
}
