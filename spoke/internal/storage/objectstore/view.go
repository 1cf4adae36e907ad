package objectstore

import (
	"context"
	"io"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/utils/lru"
)

const (
	// cachedVersions are enough for the packs that the running restores read.
	cachedVersions = 1 << 15
	// A listing is kept if it has more versions than one request returns.
	longListing    = 1000
	cachedListings = 256
	listingTimeout = 30 * time.Minute
)

// view is a Driver that shows a bucket as it was at one time. The Driver in it is read-only.
type view struct {
	Driver
	asOf time.Time
	// versions has the version that each recently listed key had then.
	versions *lru.Cache
	// listings has the long ones, by prefix, and listing those that are under way.
	listings *lru.Cache
	listing  *singleflight.Group
}

func newView(driver Driver, asOf time.Time) Driver {
	return view{Driver: driver, asOf: asOf, versions: lru.New(cachedVersions), listings: lru.New(cachedListings), listing: &singleflight.Group{}}
}

// at returns the version that was current at a time, unless the object did not exist. Some stores give times in
// whole seconds, so all of that second counts. Of a version and a marker with one time the version wins, since that loses nothing.
func (h history) at(t time.Time) (found Version, exists bool) {
	end := t.Truncate(time.Second).Add(time.Second)
	for _, v := range h {
		switch {
		case !v.Modified.Before(end):
		case !v.Marker:
			found, exists = v, true
		case v.Current || v.Modified.After(found.Modified):
			exists = false
		}
	}
	return found, exists
}

// List goes on after its caller has given up. It reads every version that was ever retired, which can take longer
// than a failover waits for a store, and the next attempt then finds it done.
func (v view) List(ctx context.Context, prefix string) (objects []Object, _ error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-v.listing.DoChan(prefix, func() (any, error) { return v.list(context.WithoutCancel(ctx), prefix) }):
		current, _ := result.Val.([]Version)
		for _, found := range current {
			objects = append(objects, found.Object)
			v.versions.Add(found.Key, found.ID)
		}
		return objects, result.Err
	}
}

func (v view) list(ctx context.Context, prefix string) (current []Version, _ error) {
	if cached, known := v.listings.Get(prefix); known {
		current, _ = cached.([]Version)
		return current, nil
	}
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	past := v.Now().Sub(v.asOf) > time.Second
	versions, err := v.Versions(ctx, prefix)
	if err != nil {
		return nil, err
	}
	for _, h := range histories(versions) {
		if found, exists := h.at(v.asOf); exists {
			current = append(current, found)
		}
	}
	if past && len(versions) > longListing {
		v.listings.Add(prefix, current)
	}
	return current, nil
}

// Directories also names those that were empty at the time, since only a listing of each could tell.
func (v view) Directories(ctx context.Context, prefix string, _ bool) ([]string, error) {
	return v.Driver.Directories(ctx, prefix, true)
}

func (v view) versionOf(ctx context.Context, key string) (string, error) {
	cached, known := v.versions.Get(key)
	if !known {
		if _, err := v.List(ctx, key); err != nil {
			return "", err
		}
		if cached, known = v.versions.Get(key); !known {
			return "", ErrNotFound
		}
	}
	id, _ := cached.(string)
	return id, nil
}

func (v view) Read(ctx context.Context, key, _ string, offset, length int64) (io.ReadCloser, error) {
	id, err := v.versionOf(ctx, key)
	if err != nil {
		return nil, err
	}
	return v.Driver.Read(ctx, key, id, offset, length)
}

func (v view) Presign(ctx context.Context, request Request, lifetime time.Duration) (_ string, err error) {
	if request.Version, err = v.versionOf(ctx, request.Key); err != nil {
		return "", err
	}
	return v.Driver.Presign(ctx, request, lifetime)
}
