// Package parts reads the parts of a download from a store, by their presigned URLs.
package parts

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/lifeboat-dr/lifeboat/pkg/download"
)

const (
	tries          = 3
	connectTimeout = 5 * time.Second
	answerTimeout  = 30 * time.Second
	partTimeout    = 5 * time.Minute
)

// Error means that a part could not be read from the store. Its text has no URL, which would hold a signature.
type Error struct{ host, cause string }

func (e *Error) Error() string {
	return fmt.Sprintf("the store at %s can't be read from here (%s)", e.host, e.cause)
}

type reader struct {
	ctx    context.Context
	client *http.Client
	rest   []download.Part
	unread []byte
}

// Open returns the parts, joined. It holds one at a time, and yields it only if its checksum is right. A read fails with an *Error.
func Open(ctx context.Context, list download.Parts) (io.Reader, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, err
	}
	roots.AppendCertsFromPEM(list.CACertificates)
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSClientConfig: &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}, TLSHandshakeTimeout: connectTimeout,
		ResponseHeaderTimeout: answerTimeout, IdleConnTimeout: answerTimeout, DisableCompression: true,
	}
	// A signature is for one address, so no redirect is followed.
	client := &http.Client{Transport: transport, Timeout: partTimeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &reader{ctx: ctx, client: client, rest: list.Parts}, nil
}

func (r *reader) Read(p []byte) (n int, err error) {
	for len(r.unread) == 0 {
		if len(r.rest) == 0 {
			return 0, io.EOF
		}
		if r.unread, err = r.fetch(r.rest[0]); err != nil {
			return 0, err
		}
		r.rest = r.rest[1:]
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *reader) fetch(part download.Part) (body []byte, err error) {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodGet, part.URL, nil)
	if err != nil {
		return nil, errors.New("the answer has a malformed URL")
	}
	for range tries {
		if body, err = r.get(request, part.SHA256); err == nil {
			return body, nil
		}
	}
	if wrapper, quotesURL := errors.AsType[*url.Error](err); quotesURL {
		err = wrapper.Err
	}
	return nil, &Error{request.URL.Host, err.Error()}
}

func (r *reader) get(request *http.Request, checksum string) ([]byte, error) {
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered HTTP %d", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, download.MaxPart+1))
	if sum := sha256.Sum256(body); err == nil && hex.EncodeToString(sum[:]) != checksum {
		err = errors.New("it gave other bytes than the agent wrote")
	}
	return body, err
}
