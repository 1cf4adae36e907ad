package browse

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	partsDir = objectstore.Root + "_downloads/"
	// partTimeout bounds one try at writing a part, or at deleting all.
	partTimeout = 2 * time.Minute
	// abandonedAfter is an age that no part of a living task reaches, since the hub gives up on a request long before.
	abandonedAfter = 3 * time.Hour
)

func partsOf(task types.UID) string { return partsDir + string(task) + "/" }

// newPartPrefix differs for each attempt, since some stores refuse to overwrite.
func newPartPrefix(task types.UID) string { return partsOf(task) + rand.Text() + "-" }

// partWriter takes a sealed range, and writes it to a store in parts once it is too long for a status.
type partWriter struct {
	ctx    context.Context
	store  objectstore.Store
	prefix string
	// begin is called before the first part is written.
	begin func()

	pending []byte
	parts   []download.Part
}

func (w *partWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(w.pending) == download.MaxPart {
			if err := w.flush(); err != nil {
				return 0, err
			}
		}
		taken := min(len(rest), download.MaxPart-len(w.pending))
		w.pending, rest = append(w.pending, rest[:taken]...), rest[taken:]
	}
	return len(p), nil
}

func (w *partWriter) key(index int) string { return w.prefix + strconv.Itoa(index) }

func (w *partWriter) flush() error {
	if len(w.parts) == 0 {
		w.begin()
	}
	err := objectstore.RetryCall(objectstore.WithLongRetry(w.ctx), partTimeout, func(ctx context.Context) error {
		return w.store.Put(ctx, w.key(len(w.parts)), w.pending)
	})
	if err != nil {
		return fmt.Errorf("an answer of this size goes through the bucket: %w", err)
	}
	sum := sha256.Sum256(w.pending)
	w.parts, w.pending = append(w.parts, download.Part{SHA256: hex.EncodeToString(sum[:])}), w.pending[:0]
	return nil
}

// finish returns all that was written, or else the list of its parts. That is sealed too, since a URL can hold a session token.
func (w *partWriter) finish(recipient string) (sealed []byte, inBucket bool, err error) {
	if len(w.parts) == 0 && len(w.pending) <= download.MaxInline {
		return w.pending, false, nil
	}
	err = w.flush()
	for i := 0; i < len(w.parts) && err == nil; i++ {
		w.parts[i].URL, err = w.store.Presign(w.ctx, objectstore.Request{Method: http.MethodGet, Key: w.key(i)}, lifeboatv1.DownloadLifetime)
	}
	if err != nil {
		return nil, false, err
	}
	list, err := json.Marshal(download.Parts{CACertificates: w.store.Network().CACertificates, Parts: w.parts})
	if err == nil {
		sealed, err = download.Seal(list, recipient)
	}
	return sealed, true, err
}

// CleanUp deletes the task's parts, and any that a dead site has left. With resumed it looks wherever an earlier attempt may have written.
// A failure is only logged: the parts are of no use without the reader's key, and a later download deletes them.
func (d *Download) CleanUp(ctx context.Context, resumed bool) {
	stores := d.written
	if resumed && d.Order.Point == nil {
		stores = []objectstore.Store{d.Store}
	} else if resumed {
		stores = nil
		for _, name := range d.Order.Point.Buckets {
			if store, err := d.Stores.Get(name); err == nil {
				stores = append(stores, store)
			}
		}
	}
	for _, store := range stores {
		err := objectstore.RetryCall(objectstore.WithLongRetry(ctx), partTimeout, func(ctx context.Context) error {
			parts, err := store.List(ctx, partsDir)
			if err != nil {
				return err
			}
			return store.Delete(ctx, unneeded(parts, d.Task, store.Now())...)
		})
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Deleting the parts of a download")
		}
	}
}

func unneeded(parts []objectstore.Object, ended types.UID, now time.Time) (keys []string) {
	for _, part := range parts {
		if strings.HasPrefix(part.Key, partsOf(ended)) || now.Sub(part.Modified) > abandonedAfter {
			keys = append(keys, part.Key)
		}
	}
	return keys
}
