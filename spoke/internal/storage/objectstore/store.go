// Package objectstore is the interface to a bucket, with its keys, locks, versions, errors and retries. Below it,
// each protocol has a Driver. A Store retries only briefly: callers give every call a deadline, and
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
	// ReadOnly reports whether it refuses every change with ErrReadOnly, since the bucket is Velero's or is shown as of an earlier time.
	ReadOnly() bool
	// IsVelero reports whether the bucket is Velero's. VeleroPassword then opens its repositories.
	IsVelero() bool
	VeleroPassword() string

	// Get reads an object of at most limit bytes. Its error may be ErrNotFound or ErrTooLarge.
	Get(ctx context.Context, key string, limit int64) ([]byte, error)
	// Read streams up to length bytes from offset, or the whole object if length is negative. Its error may be ErrNotFound.
	Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error)
	// Stat describes an object. Its error may be ErrNotFound.
	Stat(ctx context.Context, key string) (Object, error)
	// Put writes a small object with no lock. Write writes any, locked until the given time unless that is zero.
	Put(ctx context.Context, key string, body []byte) error
	Write(ctx context.Context, key string, body io.ReadSeeker, size int64, lockedUntil time.Time) error
	// Replace is Write for a key that may be in use. It frees the versions that it replaces.
	Replace(ctx context.Context, key string, body []byte, lockedUntil time.Time) error
	// Delete removes objects and frees their versions. One that is missing is not an error.
	Delete(ctx context.Context, keys ...string) error
	// List returns the objects below a directory, and ListPrefix those whose keys begin with any prefix.
	List(ctx context.Context, directory string) ([]Object, error)
	ListPrefix(ctx context.Context, prefix string) ([]Object, error)
	// Directories returns the names of the directories directly below one.
	Directories(ctx context.Context, directory string) ([]string, error)

	Keys
	Locker
	Presigner
	Admin
}

// Keys are the 32-byte keys that are derived from the bucket's. A call for one that the agent lacks asks the hub, and waits. Its error may be ErrNoKey.
type Keys interface {
	// ReadKeys returns every key that a namespace's objects may have been written with, newest first.
	ReadKeys(ctx context.Context, namespace string, purpose credentials.Purpose) ([][]byte, error)
	// WriteKey returns the key that new objects of a namespace are encrypted with.
	WriteKey(ctx context.Context, namespace string, purpose credentials.Purpose) ([]byte, error)
	// SiteKey returns the key of a namespace's notes in this cluster. It does not wait, and is nil until the hub has sent it.
	SiteKey(namespace string, purpose credentials.Purpose) []byte
	Keyring() *Keyring
	// KeyState is Check, and says how far a rotation has come in the bucket.
	KeyState(ctx context.Context) (KeyState, error)
	// ActivateKey makes every agent write with the generation of that fingerprint.
	ActivateKey(ctx context.Context, fingerprint string) error
}

// Locker locks objects, and looks after their versions.
type Locker interface {
	// ImmutableFor is how long a new backup or point is to be locked. It is zero if the bucket locks nothing.
	ImmutableFor() time.Duration
	// Now is the store's time, by which locks end.
	Now() time.Time
	// Lock makes it impossible to delete some objects before a time, and returns those that are missing. Its error may be ErrCannotLock.
	Lock(ctx context.Context, until time.Time, keys ...string) (missing []string, _ error)
	// LockedUntil returns the end of an object's lock, or zero if it has none now.
	LockedUntil(ctx context.Context, key string) (time.Time, error)
	// PutBack makes the locked objects current again that anyone else has deleted or overwritten, unless they are expendable.
	// Tampering describes the last time that it had to.
	PutBack(ctx context.Context, expendable func(key string) bool) error
	Tampering() *lifeboatv1.Tampering
	// Retired names the versions that were locked when Lifeboat deleted them and no longer are, and Free deletes them.
	Retired(ctx context.Context) ([]string, error)
	Free(ctx context.Context, retired ...string) error
	// FreeDeleted frees the versions of the deleted objects whose keys begin with prefix.
	FreeDeleted(ctx context.Context, prefix string) error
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
	// Rotate replaces the credentials, and takes a rotated key. It does nothing, and returns false, if anything else has changed.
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
	// Version is that of a GET, if it is not for the current one.
	Version string
}

// MD5Of returns the Content-MD5 header for body.
func MD5Of(body []byte) string {
	sum := md5.Sum(body)
	return base64.StdEncoding.EncodeToString(sum[:])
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
