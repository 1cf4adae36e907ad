package objectstore

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

const probePrefix = Root + "_probe/"

var errWrongBytes = errors.New("it returned other bytes than were written")

// Probe does a Check, and then makes each kind of request that the agent and its
// movers make, on small objects that are named for the probing cluster.
func (b *Bucket) Probe(ctx context.Context, cluster string) error {
	if b.ReadOnly() {
		return b.probeReadOnly(ctx)
	}
	if err := b.Check(ctx); err != nil {
		return err
	}
	own := probePrefix + names.Derive(63, cluster, b.name) + ".0"
	if b.versioned.Load() {
		// The versions that can't be deleted would pile up under one key, and make each probe slower.
		own = strings.TrimSuffix(own, "0") + rand.Text()
	}
	movers, copied := own+".mover", own+".copy"
	failure := b.probeAsAgent(ctx, own)
	if failure == nil {
		failure = b.probeAsMover(ctx, movers)
	}
	made := []string{own}
	if failure == nil && !b.copyTried.Load() {
		made, failure = append(made, copied), b.tryCopy(ctx, own, copied)
	}
	// A leftover would fail every later probe of a store that refuses to overwrite.
	if failure != nil || b.versioned.Load() {
		made = []string{own, movers, copied}
	}
	if failure == nil && b.ImmutableFor() > 0 {
		failure = b.wrap("lock objects", "", b.ensureLocks(ctx))
	}
	return cmp.Or(failure, b.wrap("delete", own, inParallel(ctx, made, b.deleteProbe)))
}

// deleteProbe at least hides an object whose versions the credentials may not see.
func (b *Bucket) deleteProbe(ctx context.Context, key string) error {
	err := b.delete(ctx, key)
	if refused(err) && b.versioned.Load() {
		_ = b.driver.Delete(ctx, key, "") // The first refusal is the one to report.
	}
	return err
}

func (b *Bucket) probeReadOnly(ctx context.Context) error {
	if err := b.Check(ctx); err != nil {
		return err
	}
	if b.location.AsOf != nil && b.location.AsOf.After(b.Now()) {
		return b.wrap("show the bucket as of "+formatTime(b.location.AsOf.Time), "", errFuture)
	}
	if b.IsVelero() {
		return b.probeVelero(ctx)
	}
	return nil
}

func (b *Bucket) probeAsAgent(ctx context.Context, key string) error {
	body := []byte(rand.Text())
	if err := b.put(ctx, key, body); err != nil {
		return b.wrap("write", key, err)
	}
	read, err := b.get(ctx, key, "", int64(len(body)))
	if err == nil && !bytes.Equal(read, body) {
		err = errWrongBytes
	}
	if err != nil {
		return b.wrap("read", key, err)
	}
	listed, err := b.driver.List(ctx, key)
	if err == nil && !slices.ContainsFunc(listed, func(o Object) bool { return o.Key == key }) {
		err = ErrWrongListing
	}
	return b.wrap("list", key, err)
}

// probeAsMover writes an object, reads a range of it and deletes it, all by presigned URLs.
func (b *Bucket) probeAsMover(ctx context.Context, key string) error {
	body := []byte(rand.Text())
	sum := MD5Of(body)
	for _, step := range []struct {
		method string
		send   func(url string) error
	}{
		{http.MethodPut, func(url string) error { return b.urls.Put(ctx, url, sum, bytes.NewReader(body), int64(len(body))) }},
		{http.MethodGet, func(url string) error { return b.expectRange(ctx, url, 1, body[1:len(body)-1]) }},
		{http.MethodDelete, func(url string) error { return b.urls.Delete(ctx, url) }},
	} {
		url, err := b.driver.Presign(ctx, Request{Method: step.method, Key: key, MD5: sum}, OwnURLLifetime)
		if err == nil {
			err = step.send(url)
		}
		if ofClient, ok := errors.AsType[*Error](err); ok {
			err = ofClient.Err
		}
		if err != nil {
			return b.wrap("serve a mover's presigned "+step.method+" of", key, err)
		}
	}
	return nil
}

func (b *Bucket) expectRange(ctx context.Context, url string, offset int64, want []byte) error {
	body, err := b.urls.Get(ctx, url, offset, int64(len(want)))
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

// tryCopy tests whether upload URLs are safe to hand out: one that can copy lets its holder read any key.
func (b *Bucket) tryCopy(ctx context.Context, from, to string) error {
	refused, err := b.driver.RefusesCopies(ctx, from, to)
	if Transient(err) {
		return nil // Uploads stay relayed, and the next probe asks again.
	}
	if err == nil {
		b.refusesCopies.Store(refused)
		b.copyTried.Store(true)
	}
	return b.wrap("serve a mover's presigned PUT of", to, err)
}
