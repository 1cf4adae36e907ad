package s3

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/lifeboat-dr/lifeboat/pkg/names"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const probePrefix = objectstore.Root + "_probe/"

// Check verifies that the store answers and that the bucket belongs to our key.
// It writes only to claim a new bucket.
func (s *Store) Check(ctx context.Context) error {
	err := s.checkKey(ctx)
	if err == nil {
		return nil
	}
	if objectstore.Reason(err).IsFault() {
		s.route.Store(nil) // The store may want to be addressed in another way now.
	}
	return &objectstore.Error{Store: s.name, Action: "check the bucket's key", Err: err}
}

// Probe does a Check, and then makes each kind of request that the agent and its
// movers make, on small objects that are named for the probing cluster.
func (s *Store) Probe(ctx context.Context, cluster string) error {
	if err := s.Check(ctx); err != nil {
		return err
	}
	own := probePrefix + names.Derive(63, cluster, s.name)
	movers, copied := own+".mover", own+".copy"
	failure := s.probeAsAgent(ctx, own)
	if failure == nil {
		failure = s.probeAsMover(ctx, movers)
	}
	made := []string{own}
	if failure == nil && !s.copyTried.Load() {
		made, failure = append(made, copied), s.tryCopy(ctx, own, copied)
	}
	// A leftover would fail every later probe of a store that refuses to overwrite.
	if failure != nil {
		made = []string{own, movers, copied}
	}
	return cmp.Or(failure, s.wrap("delete", own, s.delete(ctx, made...)))
}

func (s *Store) probeAsAgent(ctx context.Context, key string) error {
	body := []byte(rand.Text())
	if err := s.put(ctx, key, body); err != nil {
		return s.wrap("write", key, err)
	}
	read, err := s.get(ctx, key, int64(len(body)))
	if err == nil && !bytes.Equal(read, body) {
		err = errWrongBytes
	}
	if err != nil {
		return s.wrap("read", key, err)
	}
	listed, err := s.list(ctx, key)
	if err == nil && !slices.ContainsFunc(listed, func(o objectstore.Object) bool { return o.Key == key }) {
		err = objectstore.ErrWrongListing
	}
	return s.wrap("list", key, err)
}

// probeAsMover writes an object, reads a range of it and deletes it, all by presigned URLs.
func (s *Store) probeAsMover(ctx context.Context, key string) error {
	body := []byte(rand.Text())
	sum := md5Of(body)
	for _, step := range []struct {
		method string
		send   func(url string) error
	}{
		{http.MethodPut, func(url string) error { return s.urls.Put(ctx, url, sum, bytes.NewReader(body), int64(len(body))) }},
		{http.MethodGet, func(url string) error { return s.expectRange(ctx, url, 1, body[1:len(body)-1]) }},
		{http.MethodDelete, func(url string) error { return s.urls.Delete(ctx, url) }},
	} {
		url, err := s.presign(ctx, objectstore.Request{Method: step.method, Key: key, MD5: sum}, ownURLLifetime)
		if err == nil {
			err = step.send(url)
		}
		if ofClient, ok := errors.AsType[*objectstore.Error](err); ok {
			err = ofClient.Err
		}
		if err != nil {
			return s.wrap("serve a mover's presigned "+step.method+" of", key, err)
		}
	}
	return nil
}

func (s *Store) expectRange(ctx context.Context, url string, offset int64, want []byte) error {
	body, err := s.urls.Get(ctx, url, offset, int64(len(want)))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	read, err := io.ReadAll(body)
	if err == nil && !bytes.Equal(read, want) {
		return errWrongBytes
	}
	return err
}

// tryCopy tests whether upload URLs are safe to hand out. MinIO and Ceph have honoured an unsigned x-amz-copy-source header, with
// which a URL's holder could copy any key to where it can read it. Only an explicit refusal counts as safe.
func (s *Store) tryCopy(ctx context.Context, from, to string) error {
	// A copy has no body, so a store must not refuse this one for having one.
	empty := md5Of(nil)
	address, err := s.presign(ctx, objectstore.Request{Method: http.MethodPut, Key: to, MD5: empty}, ownURLLifetime)
	if err != nil {
		return s.wrap("presign", to, err)
	}
	source := url.URL{Path: "/" + s.bucket + "/" + s.prefix + from}
	err = s.urls.Do(ctx, http.MethodPut, address, http.Header{"Content-Md5": {empty}, "X-Amz-Copy-Source": {source.EscapedPath()}}, nil, 0)
	if objectstore.Transient(err) {
		return nil // Uploads stay relayed, and the next probe asks again.
	}
	if slices.Contains([]string{"AccessDenied", "SignatureDoesNotMatch", "MalformedSecurityHeader"}, objectstore.ErrorCode(err)) {
		// The refusal was about the header only if the store accepts the same URL without it.
		if err := s.urls.Put(ctx, address, empty, nil, 0); err != nil {
			return err
		}
		s.refusesCopies.Store(true)
	}
	s.copyTried.Store(true)
	return nil
}

// RelaysUploads reports whether movers must upload through the agent.
func (s *Store) RelaysUploads() bool { return !s.refusesCopies.Load() }

// Failed fires after a call has failed, which makes a probe worthwhile. It is
// for a single reader.
func (s *Store) Failed() <-chan struct{} { return s.failed }
