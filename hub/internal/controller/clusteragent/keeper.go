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

// bucketInputs are the parts of a bucket that an agent's order depends on.
type bucketInputs struct {
	Spec   lifeboatv1.BackupBucketSpec
	Key    *lifeboatv1.SecretReference
	Keeper string
	Lease  metav1.Duration
}

func inputsOf(bucket *lifeboatv1.BackupBucket) bucketInputs {
	return bucketInputs{bucket.Spec, bucket.Status.KeySecretRef, fleet.KeeperOf(bucket), bucket.Status.LongestLease}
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
		if fleet.KeeperOf(bucket) != spec.ClusterName || !configured || store.Revision != current.secrets.Revision(current.location) {
			continue
		}
		store.Keeper = &lifeboatv1.KeeperOrder{
			Create: bucket.Spec.Create, LeaseDuration: bucket.Status.LongestLease,
			RetentionInterval: metav1.Duration{Duration: r.chores.Retention}, MaintenanceInterval: metav1.Duration{Duration: r.chores.Maintenance},
		}
		wanted := request{cluster: spec.ClusterName, store: store.Name, duration: bucket.Status.LongestLease.Duration}
		if j := slices.IndexFunc(reports, func(report lifeboatv1.KeeperReport) bool { return report.Name == store.Name }); j >= 0 {
			wanted.nonce = reports[j].LeaseRequest
		}
		if where := placeOf(store.Location); r.leaseManager.grant(where, wanted, now) {
			// No lease goes out without all of its pins.
			if pins := pinsIn(f, leased.Clone().Insert(where)); len(pins) <= lifeboatv1.MaxPins {
				store.Keeper.Lease, spec.Pins = wanted.nonce, pins
				leased.Insert(where)
			}
		}
	}
}
