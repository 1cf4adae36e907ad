package clusteragent

import (
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// ChoreTimes are the pauses between a keeper's chores.
type ChoreTimes struct {
	Retention, Maintenance time.Duration
}

// bucketInputs are the parts of a bucket that an agent's order depends on.
type bucketInputs struct {
	Spec    lifeboatv1.BackupBucketSpec
	Key     *lifeboatv1.SecretReference
	Copies  lifeboatv1.KeyStatus
	Keeper  string
	Lease   metav1.Duration
	Damaged []lifeboatv1.DamagedPoints
}

func inputsOf(bucket *lifeboatv1.BackupBucket) bucketInputs {
	return bucketInputs{bucket.Spec, bucket.Status.KeySecretRef, bucket.Status.Key, fleet.KeeperOf(bucket), bucket.Status.LongestLease, bucket.Status.Verification.DamagedPoints}
}

func keepersOf(buckets map[string]*lifeboatv1.BackupBucket) sets.Set[string] {
	clusters := sets.New[string]()
	for _, bucket := range buckets {
		clusters.Insert(fleet.KeeperOf(bucket))
	}
	return clusters.Delete("")
}

// addKeeperOrders adds to an order the buckets that its cluster maintains, the leases that it may have now, and their pins.
// Without a lease the order does not change from one reconcile to the next.
func (r *reconciler) addKeeperOrders(spec *lifeboatv1.ClusterAgentSpec, f *fleet.Fleet, storeConfigs map[string]storeConfig, reports []lifeboatv1.KeeperReport, now time.Time) {
	leased := sets.New[place]()
	for i := range spec.Stores {
		store := &spec.Stores[i]
		store.Keeper = nil
		bucket := f.Buckets[store.Name]
		current, configured := storeConfigs[store.Name]
		if fleet.KeeperOf(bucket) != spec.ClusterName || !configured || bucket.Spec.IsVelero() || store.Revision != current.secrets.Revision(current.location) {
			continue
		}
		store.Keeper = &lifeboatv1.KeeperOrder{
			Create: bucket.Spec.Create, KeyRecipients: bucket.Spec.KeyRecipients, LeaseDuration: bucket.Status.LongestLease,
			RetentionInterval: metav1.Duration{Duration: r.chores.Retention}, MaintenanceInterval: metav1.Duration{Duration: r.chores.Maintenance},
		}
		if bucket.Status.Key.Distributed {
			store.Keeper.KeyDistributed = bucket.Status.Key.Fingerprint
		}
		wanted := request{cluster: spec.ClusterName, store: store.Name, duration: bucket.Status.LongestLease.Duration}
		where := placeOf(store.Location)
		if j := slices.IndexFunc(reports, func(report lifeboatv1.KeeperReport) bool { return report.Name == store.Name }); j >= 0 {
			wanted.nonce = reports[j].LeaseRequest
			where = where.identifiedBy(reports[j].StoreID)
		}
		if r.leaseManager.grant(where, wanted, now) {
			// No lease goes out without all of its pins.
			if pins := pinsIn(f, leased.Clone().Insert(where, placeOf(store.Location))); len(pins) <= lifeboatv1.MaxPins {
				store.Keeper.Lease, spec.Pins = wanted.nonce, pins
				leased.Insert(where, placeOf(store.Location))
			}
		}
	}
}

// place is a prefix of a bucket in a store. Two BackupBuckets that name one place share one lease.
type place struct{ endpoint, bucket, prefix, storeID string }

// identifiedBy replaces the address by the ID that a keeper has read in the bucket, if any, since a store may have several
// host names. The bucket's name stays, so that a copy of the objects in another bucket has a lease of its own.
func (p place) identifiedBy(storeID string) place {
	if storeID != "" {
		p.endpoint, p.storeID = "", storeID
	}
	return p
}

func placeOf(location lifeboatv1.Location) place {
	endpoint := strings.TrimRight(location.Endpoint, "/")
	if parsed, err := url.Parse(endpoint); err == nil {
		endpoint = strings.ToLower(parsed.Host) + parsed.Path
	}
	return place{endpoint: endpoint, bucket: location.Bucket, prefix: location.KeyPrefix()}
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
