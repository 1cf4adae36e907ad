package broker

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// packListTimeout is the timeout for listing data blobs, whose number grows with the repository.
const packListTimeout = 10 * time.Minute

// withStore runs call against one of the session's stores. It looks the store up each time, because credentials rotate.
func withStore[Out any](ctx context.Context, g *Session, name string, limit time.Duration, call func(context.Context, objectstore.Store, string) (Out, error)) (Out, error) {
	var none Out
	l, err := g.storeSession(ctx, name)
	if err != nil {
		return none, err
	}
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case l.calls <- struct{}{}:
		defer func() { <-l.calls }()
	}
	s, err := g.server.stores.Get(name)
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return call(ctx, s, l.repository)
}

func (g *Session) open(ctx context.Context, r request) (Access, error) {
	return withStore(ctx, g, r.Store, g.server.storeTimeout, func(_ context.Context, s objectstore.Store, id string) (Access, error) {
		return Access{Repository: id, Password: repository.Password(s, g.namespace), Network: s.Network()}, nil
	})
}

func (g *Session) list(ctx context.Context, r request) ([]repository.Blob, error) {
	if r.Blob != "" && !plainID.MatchString(r.Blob) {
		return nil, fmt.Errorf("%w: %.64q begins no blob's ID", ErrRefused, r.Blob)
	}
	limit := g.server.storeTimeout
	if r.Blob == "" || r.Blob == "p" || r.Blob == "q" {
		limit = max(limit, packListTimeout)
	}
	return withStore(ctx, g, r.Store, limit, func(ctx context.Context, s objectstore.Store, id string) ([]repository.Blob, error) {
		return repository.Direct(s, g.namespace, id).List(ctx, r.Blob)
	})
}

// sign presigns a read or a deletion.
func (g *Session) sign(ctx context.Context, r request) (string, error) {
	if r.Method == http.MethodPut {
		return "", fmt.Errorf("%w: an upload is asked for at %s", ErrRefused, pathUpload)
	}
	if err := g.permit(r.Method, r.Blob); err != nil {
		return "", err
	}
	return withStore(ctx, g, r.Store, g.server.storeTimeout, func(ctx context.Context, s objectstore.Store, id string) (string, error) {
		return s.Presign(ctx, objectstore.Request{Method: r.Method, Key: repository.Prefix(g.namespace, id) + r.Blob}, URLLifetime)
	})
}

func (g *Session) permit(method, blob string) error {
	if !permitted(g.task.Restore == nil, method, blob) {
		return fmt.Errorf("%w: the job may not %.16s the blob %.64q", ErrRefused, method, blob)
	}
	return nil
}
