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

// longestRelay bounds one relayed upload, however steadily it moves.
const longestRelay = time.Hour

// upload says how the pod is to store a blob.
func (g *Grant) upload(ctx context.Context, r request) (Upload, error) {
	if err := g.permitUpload(r); err != nil {
		return Upload{}, err
	}
	return use(ctx, g, r.Store, g.gate.patience, func(ctx context.Context, s objectstore.Store, id string) (Upload, error) {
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

// relay streams a blob from the pod to the store. No header of the pod's goes with it but the checksum.
func (g *Grant) relay(ctx context.Context, w http.ResponseWriter, put *http.Request) (any, error) {
	r := request{Store: put.URL.Query().Get("store"), Blob: put.URL.Query().Get("blob"), MD5: put.Header.Get("Content-MD5")}
	if err := g.permitUpload(r); err != nil {
		return nil, err
	}
	if put.ContentLength < 0 {
		return nil, fmt.Errorf("%w: an upload needs a length", ErrRefused)
	}
	// The server's own deadline is for small requests. The end of the grant must end a read too.
	connection := http.NewResponseController(w)
	if err := connection.SetReadDeadline(time.Now().Add(longestRelay)); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = connection.SetReadDeadline(time.Now()) })()
	// A pod that is still sending would miss the answer.
	defer func() { _, _ = io.Copy(io.Discard, put.Body) }()

	return use(ctx, g, r.Store, longestRelay, func(ctx context.Context, s objectstore.Store, id string) (any, error) {
		// The server notices that the pod has given up only while it reads, so a stall would hold one of the lane's calls.
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		watchdog := time.AfterFunc(g.gate.patience, func() { cancel(context.DeadlineExceeded) })
		defer watchdog.Stop()

		key := repository.Prefix(g.namespace, id) + r.Blob
		stored, err := alreadyStored(ctx, s, key, r)
		if !stored && err == nil {
			err = s.Relay(ctx, key, r.MD5, io.TeeReader(put.Body, onBytes(func() { watchdog.Reset(g.gate.patience) })), put.ContentLength)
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

func (g *Grant) permitUpload(r request) error {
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
