package repository

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/kopia/kopia/repo/blob"
	"k8s.io/utils/lru"
)

const (
	// smallRead is the longest read that goes through the cache.
	smallRead   = 128 << 10
	pageSize    = 512 << 10
	cachedPages = 48
)

// pages caches parts of packs, which never change. Neighbouring files lie side
// by side in a pack, so one request serves many.
type pages struct {
	mu     sync.Mutex
	recent *lru.Cache
}

type pageKey struct {
	pack  blob.ID
	start int64
}

type page struct {
	mu   sync.Mutex
	data *bytes.Buffer
}

type getter func(ctx context.Context, id blob.ID, offset, length int64, output sink) error

func newPages() *pages { return &pages{recent: lru.New(cachedPages)} }

// read yields fewer bytes than asked if the pack ends sooner.
func (c *pages) read(ctx context.Context, get getter, pack blob.ID, offset, length int64, output io.Writer) error {
	end := offset + length
	for start := offset - offset%pageSize; start < end; start += pageSize {
		data, err := c.load(ctx, get, pageKey{pack, start})
		if err != nil {
			return err
		}
		size := int64(len(data))
		if _, err := output.Write(data[min(max(offset-start, 0), size):min(end-start, size)]); err != nil {
			return err
		}
	}
	return nil
}

func (c *pages) load(ctx context.Context, get getter, key pageKey) ([]byte, error) {
	c.mu.Lock()
	cached, ok := c.recent.Get(key)
	if !ok {
		cached = &page{}
		c.recent.Add(key, cached)
	}
	c.mu.Unlock()

	p := cached.(*page)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.data == nil {
		data := bytes.NewBuffer(make([]byte, 0, pageSize+bytes.MinRead))
		if err := get(ctx, key.pack, key.start, pageSize, data); err != nil {
			return nil, err
		}
		p.data = data
	}
	return p.data.Bytes(), nil
}
