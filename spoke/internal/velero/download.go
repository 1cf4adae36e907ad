package velero

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	callTimeout = time.Minute
	// partBytes is how much of an object is fetched at once, so that a stalled request costs one part and not the restore.
	partBytes = 4 << 20
	// maxListBytes bounds the JSON in one of the files beside a backup's tarball.
	maxListBytes = 64 << 20
	// maxListValues bounds the commas in it, since a value of three bytes takes many more in memory.
	maxListValues = 4 * maxObjects
)

// errDamaged means that the store answered, and a file of the backup is not what Velero writes or is too large to read.
var errDamaged = errors.New("it is damaged or too large")

func damaged(key string, cause error) error {
	return fmt.Errorf("cannot read Velero's %s, since %w (%.200s): restore another backup, or this one with Velero", key, errDamaged, cause.Error())
}

// download reads an object in parts.
type download struct {
	ctx    context.Context
	store  objectstore.Store
	key    string
	offset int64
	part   bytes.Buffer
	ended  bool
	// failure is the store's, which a decoder would make look like damage.
	failure error
}

func (d *download) Read(p []byte) (int, error) {
	if d.part.Len() == 0 && !d.ended && d.failure == nil {
		d.failure = objectstore.RetryCall(d.ctx, callTimeout, d.fetch)
		d.offset, d.ended = d.offset+int64(d.part.Len()), d.part.Len() < partBytes
	}
	if d.failure == nil {
		d.failure = context.Cause(d.ctx)
	}
	if d.failure != nil {
		return 0, d.failure
	}
	return d.part.Read(p)
}

func (d *download) fetch(ctx context.Context) error {
	d.part.Reset()
	body, err := d.store.Read(ctx, d.key, d.offset, partBytes)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	if _, err := d.part.ReadFrom(io.LimitReader(body, partBytes)); err != nil {
		return &objectstore.Error{Store: d.store.Name(), Action: "read", Key: d.key, Err: err}
	}
	return nil
}

// unpack gives read at most limit bytes of a gzipped object, and then checks its checksum. Its error may be objectstore.ErrNotFound or errDamaged.
func unpack(ctx context.Context, s objectstore.Store, key string, limit int64, read func(io.Reader) error) error {
	packed := &download{ctx: ctx, store: s, key: key}
	unpacked, err := gzip.NewReader(packed)
	if err == nil {
		bounded := http.MaxBytesReader(nil, unpacked, limit)
		if err = read(bounded); err == nil {
			_, err = io.Copy(io.Discard, bounded)
		}
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = fmt.Errorf("it unpacks to more than %d MiB", limit>>20)
	}
	switch {
	case packed.failure != nil:
		return packed.failure
	case err != nil:
		return damaged(key, err)
	}
	return nil
}

// readList decodes one of the gzipped JSON files beside a backup's tarball. It returns the zero value if there is none.
func readList[T any](ctx context.Context, s objectstore.Store, key string) (value T, _ error) {
	err := unpack(ctx, s, key, maxListBytes, func(unpacked io.Reader) error {
		text, err := io.ReadAll(unpacked)
		if err != nil {
			return err
		}
		if bytes.Count(text, []byte(",")) > maxListValues {
			return fmt.Errorf("it has more than %d values", maxListValues)
		}
		return json.Unmarshal(text, &value)
	})
	if errors.Is(err, objectstore.ErrNotFound) {
		err = nil
	}
	return value, err
}
