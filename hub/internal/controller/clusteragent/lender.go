package clusteragent

import (
	"net/url"
	"strings"
	"sync"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// place is a prefix of a bucket in a store. Two BackupBuckets that name one place share one lease.
type place struct{ endpoint, bucket, prefix string }

func placeOf(location lifeboatv1.Location) place {
	endpoint := strings.TrimRight(location.Endpoint, "/")
	if parsed, err := url.Parse(endpoint); err == nil {
		endpoint = strings.ToLower(parsed.Host) + parsed.Path
	}
	return place{endpoint, location.Bucket, location.KeyPrefix()}
}

// request is a keeper's wish for a lease. Without a nonce it wishes for none.
type request struct {
	cluster, store, nonce string
	duration              time.Duration
}

// loan is the last grant for a place.
type loan struct {
	request
	// until is when no lease granted so far can be fresh any longer.
	until time.Time
}

// lender grants leases, to one keeper of a place at a time. An agent counts its
// lease from when it made the nonce, which is before the hub saw it. So the hub's
// count ends later than the agent's, whatever their clocks read and however late
// the order arrives. It is safe for concurrent use.
type lender struct {
	mu    sync.Mutex
	loans map[place]loan
}

// grant reports whether the request's nonce may be echoed.
func (l *lender) grant(where place, wish request, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.loans == nil {
		l.loans = map[place]loan{}
	}
	last, known := l.loans[where]
	if !known {
		// The hub manager before this one may have granted a lease to anyone.
		l.loans[where] = loan{until: now.Add(wish.duration)}
		return false
	}
	successor := last.cluster != wish.cluster || last.store != wish.store
	if wish.nonce == "" || (successor && now.Before(last.until)) {
		return false
	}
	if wish != last.request {
		last.request, last.until = wish, now.Add(max(wish.duration, last.until.Sub(now)))
		l.loans[where] = last
	}
	return true
}
