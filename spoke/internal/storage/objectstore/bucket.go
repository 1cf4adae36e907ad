package objectstore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/equality"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

// requestsAtOnce is the concurrency of a call that makes a request for each of many keys.
const requestsAtOnce = 16

// Bucket implements Store over a Driver.
type Bucket struct {
	name     string
	location lifeboatv1.Location
	driver   Driver
	urls     *URLClient
	keyring  *Keyring
	// account is the Azure storage account, if any. It decides the driver and its address.
	account string
	// veleroPassword is set only for a bucket of Velero's.
	veleroPassword string

	// claimed is set while the bucket is known to belong to our key.
	claimed atomic.Pointer[KeyState]
	// layoutChecked is set while it is known to have no later layout.
	layoutChecked atomic.Bool
	// copyTried is set once a probe has found out whether the store refuses to turn an upload into a copy.
	copyTried, refusesCopies atomic.Bool
	// lockTried is set once a probe has seen the store hold a lock.
	lockTried atomic.Bool
	// lacksVersions is set for a store that gives each write a version's ID and yet can't list versions, as Cloudflare R2 does.
	lacksVersions atomic.Bool
	// versioned is what the last write has shown, and unfreed why the last deletion left versions behind.
	versioned   atomic.Bool
	unfreed     atomic.Pointer[error]
	puttingBack sync.Mutex
	tampering   atomic.Pointer[lifeboatv1.Tampering]
	// failed asks the prober to probe the store soon.
	failed chan struct{}
}

var _ Store = (*Bucket)(nil)

// New returns the store that a driver reaches.
func New(name string, location lifeboatv1.Location, secrets credentials.Secrets, driver Driver) (*Bucket, error) {
	if location.ReadOnlyBy() != "" {
		driver = readOnly{driver}
	}
	if location.AsOf != nil {
		driver = newView(driver, location.AsOf.Time)
	}
	urls, err := NewURLClient(name, driver.Network())
	if err != nil {
		return nil, err
	}
	return &Bucket{
		name: name, location: location, driver: driver, urls: urls, keyring: newKeyring(secrets),
		account: secrets.StorageAccount, veleroPassword: secrets.VeleroPassword, failed: make(chan struct{}, 1),
	}, nil
}

// Name is the name of the store's BackupBucket.
func (b *Bucket) Name() string { return b.name }

// ReadOnly reports whether the store refuses every change.
func (b *Bucket) ReadOnly() bool { return b.location.ReadOnlyBy() != "" }

// Rotate gives the store new credentials or a rotated key, so that the jobs which hold it outlast the old ones.
// It does nothing, and returns false, if anything else has changed.
func (b *Bucket) Rotate(location lifeboatv1.Location, secrets credentials.Secrets) bool {
	if !equality.Semantic.DeepEqual(location, b.location) || secrets.StorageAccount != b.account || secrets.VeleroPassword != b.veleroPassword || !b.keyring.rotate(secrets) {
		return false
	}
	b.driver.SetCredentials(secrets)
	// Another account may see another bucket under the same name, and have other rights.
	b.claimed.Store(nil)
	b.lockTried.Store(false)
	return true
}

// Get reads an object of at most limit bytes. Its error may be ErrNotFound or ErrTooLarge.
func (b *Bucket) Get(ctx context.Context, key string, limit int64) ([]byte, error) {
	body, err := b.get(ctx, key, "", limit)
	return body, b.fail("read", key, err)
}

func (b *Bucket) get(ctx context.Context, key, version string, limit int64) ([]byte, error) {
	object, err := b.driver.Read(ctx, key, version, 0, -1)
	if err != nil {
		return nil, err
	}
	defer func() { _ = object.Close() }()
	body, err := io.ReadAll(http.MaxBytesReader(nil, object, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, fmt.Errorf("%w of %d bytes", ErrTooLarge, limit)
	}
	if err != nil {
		return nil, err
	}
	return body, nil
}

// Read streams length bytes of an object from offset, or all of it if length is
// negative. It yields fewer if the object ends sooner. Its error may be ErrNotFound.
func (b *Bucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, error) {
	body, err := b.driver.Read(ctx, key, "", offset, length)
	return body, b.fail("read", key, err)
}

// Stat describes an object. Its error may be ErrNotFound.
func (b *Bucket) Stat(ctx context.Context, key string) (Object, error) {
	// A listing tells a missing key from a missing bucket or right, which HEAD cannot.
	objects, err := b.ListPrefix(ctx, key)
	if err != nil {
		return Object{}, err
	}
	if len(objects) == 0 || objects[0].Key != key {
		return Object{}, b.fail("read", key, ErrNotFound)
	}
	return objects[0], nil
}

// List returns every object below a directory, in the order of their keys, or an error: never part of them.
func (b *Bucket) List(ctx context.Context, directory string) ([]Object, error) {
	return b.ListPrefix(ctx, asDirectory(directory))
}

// ListPrefix is List for the keys that begin with prefix, which need not be a directory.
func (b *Bucket) ListPrefix(ctx context.Context, prefix string) ([]Object, error) {
	objects, err := b.driver.List(ctx, prefix)
	if err != nil {
		return nil, b.fail("list", prefix, err)
	}
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	return objects, nil
}

// Directories returns the sorted names of the directories directly below one, or an error: never part of them.
func (b *Bucket) Directories(ctx context.Context, directory string) ([]string, error) {
	names, err := b.driver.Directories(ctx, asDirectory(directory), false)
	if err != nil {
		return nil, b.fail("list", asDirectory(directory), err)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

func asDirectory(name string) string {
	if name == "" || strings.HasSuffix(name, "/") {
		return name
	}
	return name + "/"
}

// Put writes a small object, with no lock.
func (b *Bucket) Put(ctx context.Context, key string, body []byte) error {
	return b.Write(ctx, key, bytes.NewReader(body), int64(len(body)), time.Time{})
}

// Write writes an object, locked until the given time unless that is zero.
func (b *Bucket) Write(ctx context.Context, key string, body io.ReadSeeker, size int64, lockedUntil time.Time) error {
	err := b.ensureKey(ctx)
	if err == nil {
		err = b.write(ctx, key, body, size, lockedUntil)
	}
	return b.fail("write", key, err)
}

func (b *Bucket) write(ctx context.Context, key string, body io.ReadSeeker, size int64, lockedUntil time.Time) error {
	// A store that does not know locks may ignore them.
	if !lockedUntil.IsZero() {
		if err := b.ensureLocks(ctx); err != nil {
			return err
		}
	}
	versioned, err := b.driver.Write(ctx, key, body, size, lockedUntil)
	if err == nil {
		b.versioned.Store(versioned && !b.lacksVersions.Load())
	}
	return err
}

func (b *Bucket) put(ctx context.Context, key string, body []byte) error {
	return b.write(ctx, key, bytes.NewReader(body), int64(len(body)), time.Time{})
}

// Delete removes objects, of which some may be gone already.
func (b *Bucket) Delete(ctx context.Context, keys ...string) error {
	if len(keys) == 0 {
		return nil
	}
	err := b.ensureKey(ctx)
	if err == nil {
		err = inParallel(ctx, keys, b.delete)
	}
	return b.fail("delete", keys[0], err)
}

// inParallel stops at the first error.
func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(requestsAtOnce)
	for _, item := range items {
		requests.Go(func() error { return do(ctx, item) })
	}
	return requests.Wait()
}

// Create makes the bucket, unless it exists. Whether an existing one is ours is for a probe to say.
func (b *Bucket) Create(ctx context.Context) error {
	return b.wrap("create the bucket", b.location.Bucket, b.driver.Create(ctx))
}

// HarmfulRule describes a lifecycle rule that would take Lifeboat's objects away, with the remedy.
func (b *Bucket) HarmfulRule(ctx context.Context) (string, error) {
	fingerprints := b.keyring.Fingerprints()
	if state := b.claimed.Load(); state != nil {
		fingerprints = fingerprints[:min(state.Active+1, len(fingerprints))]
	}
	return b.driver.HarmfulRule(ctx, claimPrefix+fingerprints[len(fingerprints)-1])
}

// Failed fires after a call has failed, which makes a probe worthwhile. It is for a single reader.
func (b *Bucket) Failed() <-chan struct{} { return b.failed }

// wrap adds the store, action and key to an error, unless it is nil.
func (b *Bucket) wrap(action, key string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{Store: b.name, Action: action, Key: key, Err: err, WorkloadIdentity: b.urls.network.WorkloadIdentity, ReadOnly: b.ReadOnly()}
}

// fail is wrap, and also asks for a probe if the error may be the store's fault.
func (b *Bucket) fail(action, key string, err error) error {
	if err != nil && !slices.ContainsFunc([]error{ErrNotFound, ErrTooLarge, ErrReadOnly, context.Canceled}, func(ours error) bool { return errors.Is(err, ours) }) {
		select {
		case b.failed <- struct{}{}:
		default:
		}
	}
	return b.wrap(action, key, err)
}
