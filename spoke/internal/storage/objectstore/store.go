// Package objectstore is the interface to a bucket, with the errors, retries and registry that all
// implementations share. A Store retries only briefly: callers give every call a deadline, and
// those that can wait out an outage use Retry.
package objectstore

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"io"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

// Root begins every key that this release writes.
const Root = "lifeboat/v1/"

// Store holds the objects below one prefix of one bucket. The keys that it takes and returns lack that prefix.
// It refuses every change, with ErrWrongKey, to a bucket that was first used with another encryption key.
// A listing is sorted and complete, or else an error. A Store is safe for concurrent use.
type Store interface {
	// Name is the name of the store's BackupBucket.
	Name() string
	// DeriveKey returns the 32-byte encryption key for one purpose in one namespace.
	DeriveKey(namespace, purpose string) []byte

	// Get reads an object of at most limit bytes. Its error may be ErrNotFound or ErrTooLarge.
	Get(ctx context.Context, key string, limit int64) ([]byte, error)
	// Read streams up to length bytes from offset, or the whole object if length is negative. Its error may be ErrNotFound.
	Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error)
	// Stat describes an object. Its error may be ErrNotFound.
	Stat(ctx context.Context, key string) (Object, error)
	// Put writes a small object, and Write a large one.
	Put(ctx context.Context, key string, body []byte) error
	Write(ctx context.Context, key string, body io.ReadSeeker, size int64) error
	// Delete removes objects. One that is missing is not an error.
	Delete(ctx context.Context, keys ...string) error
	// List returns the objects below a directory, and ListPrefix those whose keys begin with any prefix.
	List(ctx context.Context, directory string) ([]Object, error)
	ListPrefix(ctx context.Context, prefix string) ([]Object, error)
	// Directories returns the names of the directories directly below one.
	Directories(ctx context.Context, directory string) ([]string, error)

	Presigner
	Admin
}

// Presigner gives mover pods access to single objects, without giving them credentials.
type Presigner interface {
	// Network is what a pod needs to connect to the store.
	Network() Network
	// Presign returns a URL that allows one request. For a PUT it fails with ErrUnsafeUpload while RelaysUploads holds.
	Presign(ctx context.Context, request Request, lifetime time.Duration) (string, error)
	// RelaysUploads reports whether movers must upload through the agent, which then calls Relay.
	RelaysUploads() bool
	Relay(ctx context.Context, key, md5 string, body io.Reader, size int64) error
}

// Admin sets a bucket up and checks its health.
type Admin interface {
	// Create creates the bucket, unless it exists.
	Create(ctx context.Context) error
	// Check verifies that the store answers, and that the bucket has our layout and encryption key.
	Check(ctx context.Context) error
	// Probe does a Check, and tries each kind of request on small objects that are named after the cluster.
	Probe(ctx context.Context, cluster string) error
	// HarmfulRule describes a lifecycle rule that would expire or archive our objects, and is empty if there is none.
	// If the store or the credentials can't show the rules, it returns ErrRulesHidden along with what an object's expiry date tells.
	HarmfulRule(ctx context.Context) (string, error)
	// EnsureLayout fails with version.ErrNewer if a later release has changed the bucket's layout.
	EnsureLayout(ctx context.Context) error
	// Failed signals its single reader after a call has failed, so that it can probe early.
	Failed() <-chan struct{}
	// Rotate replaces the credentials. It does nothing, and returns false, if anything else has changed.
	Rotate(location lifeboatv1.Location, secrets credentials.Secrets) bool
}

// Object is an entry of a listing.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time
}

// Request is what a presigned URL allows.
type Request struct {
	// Method is GET, PUT or DELETE.
	Method, Key string
	// MD5 is the Content-MD5 of a PUT. It is signed, so the URL can write no other body.
	MD5 string
}

// ContentMD5 returns the Content-MD5 header for body, and rewinds it.
func ContentMD5(body io.ReadSeeker) (string, error) {
	sum := md5.New()
	if _, err := io.Copy(sum, body); err != nil {
		return "", err
	}
	_, err := body.Seek(0, io.SeekStart)
	return base64.StdEncoding.EncodeToString(sum.Sum(nil)), err
}
