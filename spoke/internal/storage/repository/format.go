package repository

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/kopia/kopia/repo/format"
	"k8s.io/utils/lru"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	maxFormatBytes = 1 << 20
	cachedFormats  = 4096
)

// corruptFormats caches formatIsCorrupt by the digest of the password and the blobs, because deriving the key is slow.
var corruptFormats = lru.New(cachedFormats)

// formatIsCorrupt reports whether the blobs that hold a repository's keys can no longer be read. A wrong
// key looks the same, but then the store refuses to create another repository.
func formatIsCorrupt(ctx context.Context, s objectstore.Store, namespace, id string) (bool, error) {
	password, digest := Password(s, namespace), sha256.New()
	fetched := fetchedBlobs{Blobs: Direct(s, namespace, id), data: map[string][]byte{}}
	for _, name := range []string{format.KopiaRepositoryBlobID, format.KopiaBlobCfgBlobID} {
		data, err := s.Get(ctx, Prefix(namespace, id)+name, maxFormatBytes)
		switch {
		case err == nil:
			fetched.data[name] = data
			_, _ = fmt.Fprintf(digest, "%q %q %q", password, name, data)
		case errors.Is(err, objectstore.ErrTooLarge):
			return true, nil
		case !errors.Is(err, objectstore.ErrNotFound):
			return false, err
		}
	}
	key := string(digest.Sum(nil))
	if corrupt, cached := corruptFormats.Get(key); cached {
		return corrupt.(bool), nil
	}
	_, err := format.NewManager(ctx, newStorage(fetched), "", time.Hour, password, time.Now)
	if ctx.Err() != nil {
		return false, context.Cause(ctx)
	}
	// A format that is too new is not corrupt. Open reports it.
	corrupt := errors.Is(readFailure(ctx, err), ErrDamaged)
	corruptFormats.Add(key, corrupt)
	return corrupt, nil
}

// fetchedBlobs serves whole blobs from memory, so that a verdict is of the very bytes that it is cached by.
type fetchedBlobs struct {
	Blobs
	data map[string][]byte
}

func (f fetchedBlobs) Get(_ context.Context, id string, _, _ int64) (io.ReadCloser, error) {
	data, found := f.data[id]
	if !found {
		return nil, objectstore.ErrNotFound
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}
