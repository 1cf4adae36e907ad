package repository

import (
	"context"
	"io"
	"strings"
	"time"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// SessionPrefix begins the IDs of the only blobs that a writer deletes: its own
// session markers. Every other delete is maintenance.
const SessionPrefix = "s"

// Blobs is the storage of one repository. A blob's key is the repository's Prefix
// followed by its ID, as in kopia's own S3 driver. It is safe for concurrent use.
//
// A reader gets and lists. A writer also puts blobs whose IDs begin with p, q, s
// or x, and deletes those that begin with SessionPrefix.
type Blobs interface {
	// ID is the repository's ID.
	ID() string
	// Get streams length bytes from offset, or the whole blob if length is negative.
	// It yields fewer, or none, if the blob ends sooner. Its error wraps
	// objectstore.ErrNotFound if, and only if, the blob is known to be missing.
	Get(ctx context.Context, id string, offset, length int64) (io.ReadCloser, error)
	// Put writes a blob of size bytes.
	Put(ctx context.Context, id string, body io.ReadSeeker, size int64) error
	// List returns all blobs whose IDs begin with prefix.
	List(ctx context.Context, prefix string) ([]Blob, error)
	// Delete removes a blob, which may be gone already.
	Delete(ctx context.Context, id string) error
}

// Blob is an entry of a listing.
type Blob struct {
	ID   string `json:"id"`
	Size int64  `json:"size"`
	// Modified is by the store's clock.
	Modified time.Time `json:"modified"`
}

// Direct reaches a repository with the store's own credentials.
func Direct(s objectstore.Store, namespace, id string) Blobs {
	return direct{store: s, id: id, prefix: PrefixIn(s, namespace, id)}
}

type direct struct {
	store      objectstore.Store
	id, prefix string
}

func (d direct) ID() string { return d.id }

func (d direct) Get(ctx context.Context, id string, offset, length int64) (io.ReadCloser, error) {
	return d.store.Read(ctx, d.prefix+id, offset, length)
}

func (d direct) Put(ctx context.Context, id string, body io.ReadSeeker, size int64) error {
	if needsLock(id) {
		// Maintenance moves what locked records need into new packs and indexes.
		return d.store.Write(ctx, d.prefix+id, body, size, objectstore.SharedLock(d.store))
	}
	small, err := io.ReadAll(body)
	if err != nil {
		return err
	}
	return d.store.Replace(ctx, d.prefix+id, small, time.Time{})
}

func (d direct) List(ctx context.Context, prefix string) ([]Blob, error) {
	objects, err := d.store.ListPrefix(ctx, d.prefix+prefix)
	if err != nil {
		return nil, err
	}
	blobs := make([]Blob, len(objects))
	for i, object := range objects {
		blobs[i] = Blob{ID: strings.TrimPrefix(object.Key, d.prefix), Size: object.Size, Modified: object.Modified}
	}
	return blobs, nil
}

func (d direct) Delete(ctx context.Context, id string) error {
	return d.store.Delete(ctx, d.prefix+id)
}
