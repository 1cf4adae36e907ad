package clusteragent

import (
	"slices"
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

// terms are all that orders take from a bucket.
type terms struct {
	Spec   lifeboatv1.BackupBucketSpec
	Key    *lifeboatv1.SecretReference
	Keeper string
	Lease  metav1.Duration
}

func termsOf(bucket *lifeboatv1.BackupBucket) terms {
	return terms{bucket.Spec, bucket.Status.KeySecretRef, fleet.KeeperOf(bucket), bucket.Status.LongestLease}
}

func keepersOf(buckets map[string]*lifeboatv1.BackupBucket) sets.Set[string] {
	clusters := sets.New[string]()
	for _, bucket := range buckets {
		clusters.Insert(fleet.KeeperOf(bucket))
	}
	return clusters.Delete("")
}

// appoint adds to an order the buckets that its cluster keeps, the leases that
// it may have now, and their pins. Without a lease the order holds nothing that varies.
func (r *reconciler) appoint(spec *lifeboatv1.ClusterAgentSpec, f *fleet.Fleet, offers map[string]offer, reports []lifeboatv1.KeeperReport, now time.Time) {
	leased := sets.New[place]()
	for i := range spec.Stores {
		store := &spec.Stores[i]
		store.Keeper = nil
		bucket := f.Buckets[store.Name]
		current, offered := offers[store.Name]
		if fleet.KeeperOf(bucket) != spec.ClusterName || !offered || store.Revision != current.secrets.Revision(current.location) {
			continue
		}
		store.Keeper = &lifeboatv1.KeeperOrder{
			Create: bucket.Spec.Create, LeaseDuration: bucket.Status.LongestLease,
			RetentionInterval: metav1.Duration{Duration: r.chores.Retention}, MaintenanceInterval: metav1.Duration{Duration: r.chores.Maintenance},
		}
		wish := request{cluster: spec.ClusterName, store: store.Name, duration: bucket.Status.LongestLease.Duration}
		if j := slices.IndexFunc(reports, func(report lifeboatv1.KeeperReport) bool { return report.Name == store.Name }); j >= 0 {
			wish.nonce = reports[j].LeaseRequest
		}
		if where := placeOf(store.Location); r.lender.grant(where, wish, now) {
			// No lease goes out without all of its pins.
			if pins := pinsIn(f, leased.Clone().Insert(where)); len(pins) <= lifeboatv1.MaxPins {
				store.Keeper.Lease, spec.Pins = wish.nonce, pins
				leased.Insert(where)
			}
		}
	}
}
