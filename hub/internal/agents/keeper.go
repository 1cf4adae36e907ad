package agents

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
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

// pinsIn returns the pins of the applications that have records in the given places.
func pinsIn(f *fleet.Fleet, places sets.Set[place]) []lifeboatv1.Pin {
	stores := sets.New[string]()
	for name, bucket := range f.Buckets {
		if places.Has(placeOf(bucket.Spec.Location)) {
			stores.Insert(name)
		}
	}
	var pins []lifeboatv1.Pin
	for i := range f.Applications {
		application := &f.Applications[i]
		concerned := slices.ContainsFunc(fleet.ProtectedOn(application), func(member ramendrv1.PolicyCluster) bool { return stores.Has(member.S3ProfileName) })
		if pin := pinOf(application); concerned && (pin.All || len(pin.Points) > 0) {
			pins = append(pins, pin)
		}
	}
	slices.SortFunc(pins, func(a, b lifeboatv1.Pin) int {
		return cmp.Or(cmp.Compare(a.Lineage, b.Lineage), slices.Compare(a.Points, b.Points))
	})
	return pins
}

// pinOf pins every point while the hub may be about to choose one.
func pinOf(application *ramendrv1.DRPlacementControl) lifeboatv1.Pin {
	ledger := application.Status.Protection
	if ledger == nil || ledger.Lineage == "" {
		return lifeboatv1.Pin{}
	}
	if ledger.Live == nil || ledger.Pending != nil || application.Status.Phase == ramendrv1.PhaseWaitForUser ||
		application.Status.ObservedGeneration != application.Generation || ledger.FormatVersion > ramendrv1.LedgerFormat {
		return lifeboatv1.Pin{Lineage: ledger.Lineage, All: true}
	}
	return lifeboatv1.Pin{Lineage: ledger.Lineage, Points: sets.List(sets.New(string(ledger.Live.BasePoint), string(application.Spec.RecoveryPoint)).Delete(""))}
}
