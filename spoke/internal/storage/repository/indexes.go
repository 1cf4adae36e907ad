package repository

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/kopia/kopia/repo/blob"
	"github.com/kopia/kopia/repo/content"
	"github.com/kopia/kopia/repo/format"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// hideCorruptIndexes leaves unreadable indexes out of later listings, because kopia refuses to open a repository that has one.
func (s *storage) hideCorruptIndexes(ctx context.Context, password string) error {
	ctx, end := withAbort(ctx)
	defer end()
	keys, err := format.NewManager(ctx, s, "", time.Hour, password, time.Now)
	if err != nil {
		return readFailure(ctx, err)
	}
	candidates, err := blob.ListAllBlobs(ctx, s, "x")
	if err != nil {
		return err
	}
	var encrypted bytes.Buffer
	for _, id := range blob.IDsFromMetadata(candidates) {
		if !isIndex(id) {
			continue
		}
		if err := s.get(ctx, id, 0, -1, &encrypted); err != nil && !errors.Is(err, objectstore.ErrNotFound) {
			return err
		}
		data := kopiaBytes(keys.HashFunc())
		data.Slices = [][]byte{encrypted.Bytes()}
		if _, err := content.ParseIndexBlob(id, data, keys); err != nil {
			s.hidden[id] = true
		}
	}
	return nil
}

// kopiaBytes returns an empty value of the type in which kopia's exported
// functions take data. The type is internal, so it can only be inferred.
func kopiaBytes[Bytes any](func([]byte, Bytes) []byte) (empty Bytes) { return empty }
