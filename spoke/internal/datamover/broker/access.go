package broker

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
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
	return withStore(ctx, g, r.Store, g.server.storeTimeout, func(ctx context.Context, s objectstore.Store, id string) (Access, error) {
		passwords, err := repository.Passwords(ctx, s, g.namespace)
		return Access{Repository: id, Passwords: passwords, Network: s.Network()}, err
	})
}

func (g *Session) list(ctx context.Context, r request) ([]repository.Blob, error) {
	if r.Blob != "" && !plainID.MatchString(r.Blob) {
		return nil, fmt.Errorf("%w: %.64q begins no blob's ID", ErrRefused, r.Blob)
	}
	limit := g.server.storeTimeout
	if r.Blob == "" || len(r.Blob) <= 2 && strings.ContainsAny(r.Blob[:1], "pq") {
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
		return s.Presign(ctx, objectstore.Request{Method: r.Method, Key: repository.PrefixIn(s, g.namespace, id) + r.Blob}, URLLifetime)
	})
}

func (g *Session) permit(method, blob string) error {
	if !permitted(g.task.Restore == nil, method, blob) {
		return fmt.Errorf("%w: the job may not %.16s the blob %.64q", ErrRefused, method, blob)
	}
	return nil
}

// permitted allows a job only the requests that a reader or a writer needs, as listed at repository.Blobs.
func permitted(writer bool, method, blob string) bool {
	if !plainID.MatchString(blob) {
		return false
	}
	switch method {
	case http.MethodGet:
		return true
	case http.MethodPut:
		return writer && strings.Contains(writerPrefixes, blob[:1])
	case http.MethodDelete:
		return writer && strings.HasPrefix(blob, repository.SessionPrefix)
	}
	return false
}

// relayTimeout bounds one relayed upload, even if it keeps making progress.
const relayTimeout = time.Hour

// upload says how the pod is to store a blob.
func (g *Session) upload(ctx context.Context, r request) (Upload, error) {
	if err := g.permitUpload(r); err != nil {
		return Upload{}, err
	}
	return withStore(ctx, g, r.Store, g.server.storeTimeout, func(ctx context.Context, s objectstore.Store, id string) (Upload, error) {
		key := repository.Prefix(g.namespace, id) + r.Blob
		url, err := s.Presign(ctx, objectstore.Request{Method: http.MethodPut, Key: key, MD5: r.MD5}, URLLifetime)
		if errors.Is(err, objectstore.ErrUnsafeUpload) {
			return Upload{}, nil
		} else if err != nil {
			return Upload{}, err
		}
		if stored, err := alreadyStored(ctx, s, key, r); stored || err != nil {
			return Upload{Stored: stored}, err
		}
		return Upload{URL: url}, nil
	})
}

// relay streams a blob from the pod to the store. Of the pod's headers it forwards only the checksum.
func (g *Session) relay(ctx context.Context, w http.ResponseWriter, put *http.Request) (any, error) {
	r := request{Store: put.URL.Query().Get("store"), Blob: put.URL.Query().Get("blob"), MD5: put.Header.Get("Content-MD5")}
	if err := g.permitUpload(r); err != nil {
		return nil, err
	}
	if put.ContentLength < 0 {
		return nil, fmt.Errorf("%w: an upload needs a length", ErrRefused)
	}
	// The server's default read deadline is too short for a blob. The read must still stop when the session ends.
	connection := http.NewResponseController(w)
	if err := connection.SetReadDeadline(time.Now().Add(relayTimeout)); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = connection.SetReadDeadline(time.Now()) })()
	// Drain the body: a pod that is still sending would not see the response.
	defer func() { _, _ = io.Copy(io.Discard, put.Body) }()

	return withStore(ctx, g, r.Store, relayTimeout, func(ctx context.Context, s objectstore.Store, id string) (any, error) {
		// The server notices that the pod has given up only while it reads the body. Without a watchdog,
		// a stalled store would use up one of the session's concurrent calls.
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		watchdog := time.AfterFunc(g.server.storeTimeout, func() { cancel(context.DeadlineExceeded) })
		defer watchdog.Stop()

		key := repository.Prefix(g.namespace, id) + r.Blob
		stored, err := alreadyStored(ctx, s, key, r)
		if !stored && err == nil {
			err = s.Relay(ctx, key, r.MD5, io.TeeReader(put.Body, onBytes(func() { watchdog.Reset(g.server.storeTimeout) })), put.ContentLength)
		}
		if err != nil && ctx.Err() != nil {
			err = &objectstore.Error{Store: s.Name(), Action: "write", Err: context.Cause(ctx)}
		}
		return nil, err
	})
}

// onBytes is called whenever bytes move.
type onBytes func()

func (call onBytes) Write(bytes []byte) (int, error) {
	call()
	return len(bytes), nil
}

func (g *Session) permitUpload(r request) error {
	if sum, err := base64.StdEncoding.DecodeString(r.MD5); err != nil || len(sum) != md5.Size || base64.StdEncoding.EncodeToString(sum) != r.MD5 {
		return fmt.Errorf("%w: %.64q is no Content-MD5", ErrRefused, r.MD5)
	}
	return g.permit(http.MethodPut, r.Blob)
}

// alreadyStored reports whether the store has this very blob. It refuses any other
// under that ID, so that a writer can't delete data by overwriting it.
func alreadyStored(ctx context.Context, s objectstore.Store, key string, r request) (bool, error) {
	if strings.HasPrefix(r.Blob, repository.SessionPrefix) {
		return false, nil
	}
	body, err := s.Read(ctx, key, 0, -1)
	if errors.Is(err, objectstore.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer func() { _ = body.Close() }()
	// The ETag would save the download, but it is not the MD5 on every store.
	sum := md5.New()
	if _, err := io.Copy(sum, body); err != nil {
		return false, &objectstore.Error{Store: s.Name(), Action: "read", Err: err}
	}
	if base64.StdEncoding.EncodeToString(sum.Sum(nil)) != r.MD5 {
		return false, fmt.Errorf("%w: the job may not overwrite a blob", ErrRefused)
	}
	return true, nil
}
