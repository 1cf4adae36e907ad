package broker

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// packListing is the time that a listing of data blobs may take, which grows with the repository.
const packListing = 10 * time.Minute

// use runs call against a store of the grant, with the credentials of this moment.
func use[Out any](ctx context.Context, g *Grant, name string, limit time.Duration, call func(context.Context, objectstore.Store, string) (Out, error)) (Out, error) {
	var none Out
	l, err := g.lane(ctx, name)
	if err != nil {
		return none, err
	}
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case l.calls <- struct{}{}:
		defer func() { <-l.calls }()
	}
	s, err := g.gate.stores.Get(name)
	if err != nil {
		return none, err
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return call(ctx, s, l.repository)
}

func (g *Grant) open(ctx context.Context, r request) (Access, error) {
	return use(ctx, g, r.Store, g.gate.patience, func(_ context.Context, s objectstore.Store, id string) (Access, error) {
		return Access{Repository: id, Password: repository.Password(s, g.namespace), Network: s.Network()}, nil
	})
}

func (g *Grant) list(ctx context.Context, r request) ([]repository.Blob, error) {
	if r.Blob != "" && !plainID.MatchString(r.Blob) {
		return nil, fmt.Errorf("%w: %.64q begins no blob's ID", ErrRefused, r.Blob)
	}
	limit := g.gate.patience
	if r.Blob == "" || r.Blob == "p" || r.Blob == "q" {
		limit = max(limit, packListing)
	}
	return use(ctx, g, r.Store, limit, func(ctx context.Context, s objectstore.Store, id string) ([]repository.Blob, error) {
		return repository.Direct(s, g.namespace, id).List(ctx, r.Blob)
	})
}

// sign presigns a read or a deletion.
func (g *Grant) sign(ctx context.Context, r request) (string, error) {
	if r.Method == http.MethodPut {
		return "", fmt.Errorf("%w: an upload is asked for at %s", ErrRefused, pathUpload)
	}
	if err := g.permit(r.Method, r.Blob); err != nil {
		return "", err
	}
	return use(ctx, g, r.Store, g.gate.patience, func(ctx context.Context, s objectstore.Store, id string) (string, error) {
		return s.Presign(ctx, objectstore.Request{Method: r.Method, Key: repository.Prefix(g.namespace, id) + r.Blob}, URLLifetime)
	})
}

func (g *Grant) permit(method, blob string) error {
	if !permitted(g.task.Apply == nil, method, blob) {
		return fmt.Errorf("%w: the job may not %.16s the blob %.64q", ErrRefused, method, blob)
	}
	return nil
}
