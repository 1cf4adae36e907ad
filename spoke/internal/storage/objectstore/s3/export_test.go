package s3

import (
	"context"
	"net/url"
	"time"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

// PresignRegardless is Presign without its guard, for tests that show what the guard prevents.
func (s *Store) PresignRegardless(ctx context.Context, request objectstore.Request) (string, error) {
	return s.presign(ctx, request, time.Minute)
}

// SignedPath is the part of the endpoint's path that signatures cover.
func (s *Store) SignedPath(ctx context.Context) (string, error) {
	r, err := s.connect(ctx)
	if err != nil {
		return "", err
	}
	endpoint, err := url.Parse(r.endpoint)
	if err != nil {
		return "", err
	}
	return endpoint.Path, nil
}
