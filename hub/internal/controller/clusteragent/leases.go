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

// request is a keeper's request for a lease. An empty nonce asks for none.
type request struct {
	cluster, store, nonce string
	duration              time.Duration
}

// lease is the last one that was granted for a place.
type lease struct {
	request
	// until is when no lease granted so far can be fresh any longer.
	until time.Time
}

// leaseManager grants leases to one keeper of a place at a time. An agent counts its lease from when it made the nonce, which
// is before the hub saw it. So the lease always expires on the agent before it does on the hub, whatever their clocks read and
// however late the order arrives. It is safe for concurrent use.
type leaseManager struct {
	mu     sync.Mutex
	leases map[place]lease
}

// grant reports whether the keeper gets the lease, which the hub then tells it by echoing its nonce.
func (l *leaseManager) grant(where place, wanted request, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.leases == nil {
		l.leases = map[place]lease{}
	}
	last, known := l.leases[where]
	if !known {
		// The hub manager before this one may have granted a lease to anyone.
		l.leases[where] = lease{until: now.Add(wanted.duration)}
		return false
	}
	successor := last.cluster != wanted.cluster || last.store != wanted.store
	if wanted.nonce == "" || (successor && now.Before(last.until)) {
		return false
	}
	if wanted != last.request {
		last.request, last.until = wanted, now.Add(max(wanted.duration, last.until.Sub(now)))
		l.leases[where] = last
	}
	return true
}
