package moverpod

import (
	"context"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/aws/smithy-go"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/gate"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/repository"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/store"
)

const maxRefusalBytes = 16 << 10

// exchange is one request to a store.
type exchange struct {
	method, action, blob string
	header               http.Header
	body                 io.Reader
	size                 int64
}

// send returns a response that is a success, or that says that the range lies past the blob's end.
func (r *remote) send(ctx context.Context, e exchange) (*http.Response, error) {
	request, err := r.signed(ctx, e)
	if err != nil {
		return nil, err
	}
	if e.size > 0 {
		request.Body, request.ContentLength = io.NopCloser(e.body), e.size
	}
	response, err := r.http.Do(request)
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		// The wrapper quotes the signed URL.
		return nil, r.fail(e.action, wrapper.Err)
	}
	if err != nil || response.StatusCode/100 == 2 || response.StatusCode == http.StatusRequestedRangeNotSatisfiable && e.header.Get("Range") != "" {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	return nil, r.refusal(ctx, e, response)
}

// signed keeps URLs, since a pack is read in many ranges.
func (r *remote) signed(ctx context.Context, e exchange) (*http.Request, error) {
	cached, _ := r.urls.Get(e.urlKey())
	address, ok := cached.(string)
	if !ok {
		var err error
		if address, err = r.gate.Sign(ctx, r.store, e.method, e.blob); err != nil {
			return nil, err
		}
		r.urls.Add(e.urlKey(), address, gate.URLLifetime/2)
	}
	request, err := http.NewRequestWithContext(ctx, e.method, address, nil)
	if err != nil {
		return nil, r.fail(e.action, errors.New("its endpoint is not a URL"))
	}
	maps.Copy(request.Header, e.header)
	return request, nil
}

func (e exchange) urlKey() string { return e.method + " " + e.blob }

func (r *remote) refusal(ctx context.Context, e exchange, response *http.Response) error {
	var answer struct{ Code string }
	if xml.NewDecoder(io.LimitReader(response.Body, maxRefusalBytes)).Decode(&answer) != nil || answer.Code == "" {
		answer.Code = "HTTP " + strconv.Itoa(response.StatusCode)
	}
	if response.StatusCode/100 == 4 {
		// The credentials may have been rotated.
		r.urls.Remove(e.urlKey())
	}
	hidden := response.StatusCode == http.StatusForbidden && e.method == http.MethodGet
	if answer.Code == "NoSuchKey" || hidden && r.provenAbsent(ctx, e.blob) {
		return &store.Error{Store: r.store, Action: e.action, Key: e.blob, Err: store.ErrNotFound}
	}
	return r.fail(e.action, &smithy.GenericAPIError{Code: answer.Code})
}

func (r *remote) provenAbsent(ctx context.Context, id string) bool {
	blobs, err := r.gate.List(ctx, r.store, id)
	return err == nil && !slices.ContainsFunc(blobs, func(blob repository.Blob) bool { return blob.ID == id })
}

// fail leaves out the blob, whose ID would make every attempt's message new.
func (r *remote) fail(action string, err error) error {
	return &store.Error{Store: r.store, Action: action, Err: err}
}
