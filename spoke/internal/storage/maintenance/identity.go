package maintenance

import (
	"context"
	"crypto/rand"
	"path"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const idDir = objectstore.Root + "_id/"

// storeID returns the name by which the hub recognizes a bucket under any address, and gives it one if it has none.
// Keepers that race may each see their own, but agree at their next call, before the hub grants a lease on a new name.
func storeID(ctx context.Context, s objectstore.Store) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ids, err := s.List(ctx, idDir)
	if err == nil && len(ids) == 0 {
		if err = s.Put(ctx, idDir+rand.Text(), []byte("This object's name identifies the bucket, so that only one keeper deletes from it at a time.\n")); err == nil {
			ids, err = s.List(ctx, idDir)
		}
	}
	if len(ids) == 0 {
		return "", err
	}
	return path.Base(ids[0].Key), nil
}
