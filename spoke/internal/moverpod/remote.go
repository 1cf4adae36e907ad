package moverpod

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/gate"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/store"
)

const (
	cachedURLs  = 1024
	connections = 32
)

var errNoRanges = errors.New("it ignored a Range header")

// remote is a repository's blobs, reached by requests that the gate signs. The
// repository tries calls again, and gives up on those that stall.
type remote struct {
	gate      *gate.Client
	store, id string
	http      *http.Client
	urls      *cache.LRUExpireCache
}

func newRemote(client *gate.Client, storeName string, access gate.Access) (*remote, error) {
	trusting, err := store.Trusting(access.CACertificates)
	if err != nil {
		return nil, err
	}
	transport := trusting.GetTransport()
	transport.MaxIdleConnsPerHost, transport.DisableCompression = connections, true
	return &remote{
		gate: client, store: storeName, id: access.Repository, urls: cache.NewLRUExpireCache(cachedURLs),
		http: &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}, nil
}

func (r *remote) ID() string { return r.id }

func (r *remote) List(ctx context.Context, prefix string) ([]repository.Blob, error) {
	return r.gate.List(ctx, r.store, prefix)
}

func (r *remote) Get(ctx context.Context, id string, offset, length int64) (io.ReadCloser, error) {
	e := exchange{method: http.MethodGet, action: "read", blob: id}
	if length >= 0 {
		e.header = http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+max(length, 1)-1)}}
	}
	response, err := r.send(ctx, e)
	switch {
	case err != nil:
		return nil, err
	case length < 0:
		return download{r, response.Body, response.Body}, nil
	case response.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return http.NoBody, response.Body.Close()
	case response.StatusCode != http.StatusPartialContent && offset > 0:
		return nil, errors.Join(r.fail(e.action, errNoRanges), response.Body.Close())
	}
	return download{r, io.LimitReader(response.Body, length), response.Body}, nil
}

func (r *remote) Put(ctx context.Context, id string, body io.ReadSeeker, size int64) error {
	sum, err := store.ContentMD5(body)
	if err != nil {
		return err
	}
	return r.change(ctx, exchange{method: http.MethodPut, action: "write", blob: id, header: http.Header{"Content-Md5": {sum}}, body: body, size: size})
}

func (r *remote) Delete(ctx context.Context, id string) error {
	if err := r.change(ctx, exchange{method: http.MethodDelete, action: "delete", blob: id}); !errors.Is(err, store.ErrNotFound) {
		return err
	}
	return nil
}

func (r *remote) change(ctx context.Context, e exchange) error {
	response, err := r.send(ctx, e)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// download blames the store for a body that breaks off.
type download struct {
	remote *remote
	body   io.Reader
	io.Closer
}

func (d download) Read(p []byte) (int, error) {
	n, err := d.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = d.remote.fail("read", err)
	}
	return n, err
}
