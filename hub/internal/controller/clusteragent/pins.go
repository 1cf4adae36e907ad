package clusteragent

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/event"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// pinsIn returns the pins of the applications that have records in the given places.
func pinsIn(f *fleet.Fleet, places sets.Set[place]) []lifeboatv1.Pin {
	stores := sets.New[string]()
	for name, bucket := range f.Buckets {
		if where := placeOf(bucket.Spec.Location); places.HasAny(where, where.identifiedBy(bucket.Status.StoreID)) {
			stores.Insert(name)
		}
	}
	var pins []lifeboatv1.Pin
	for i := range f.Applications {
		application := &f.Applications[i]
		concerned := slices.ContainsFunc(fleet.ProtectedOn(application), func(member ramendrv1.PolicyCluster) bool { return stores.Has(member.S3ProfileName) })
		if pin := pinOf(application); concerned && !covers(lifeboatv1.Pin{}, pin) {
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
		application.Status.ObservedGeneration != application.Generation || ledger.FormatVersion > ramendrv1.LedgerFormat || application.Status.Rollback.Withdrawable() {
		return lifeboatv1.Pin{Lineage: ledger.Lineage, All: true}
	}
	points := sets.New(string(ledger.Live.BasePoint), string(application.Spec.RecoveryPoint))
	// A keeper of an earlier release does not heed keepUntil. The named point is kept as long, for a second try.
	if last := application.Status.Rollback; last != nil && last.UndoPoint != nil && !last.UndoPoint.KeepUntil.Before(application.Status.LastGroupSyncTime) {
		points.Insert(string(last.UndoPoint.ID), string(last.Request.Point))
	}
	return lifeboatv1.Pin{Lineage: ledger.Lineage, Points: sets.List(points.Delete(""))}
}

// covers reports whether held keeps every point that wanted would.
func covers(held, wanted lifeboatv1.Pin) bool {
	if held.Lineage != wanted.Lineage {
		held = lifeboatv1.Pin{}
	}
	return held.All || (!wanted.All && sets.New(held.Points...).HasAll(wanted.Points...))
}

// pinsMore is true for a change of an application that pins more recovery points, which a keeper must learn at once.
func pinsMore(e event.UpdateEvent) bool {
	before, _ := e.ObjectOld.(*ramendrv1.DRPlacementControl)
	after, _ := e.ObjectNew.(*ramendrv1.DRPlacementControl)
	held := pinOf(before)
	if !slices.Equal(fleet.ProtectedOn(before), fleet.ProtectedOn(after)) {
		held = lifeboatv1.Pin{} // The keeper of a new store holds none.
	}
	return !covers(held, pinOf(after))
}

// steadyPins adds pins at once, but removes them only with the next lease. Otherwise the whole order would be sent again for
// each application that finishes moving.
func steadyPins(sent, next lifeboatv1.ClusterAgentSpec) []lifeboatv1.Pin {
	if !maps.Equal(leasesIn(sent), leasesIn(next)) {
		return next.Pins
	}
	held := make(map[string]lifeboatv1.Pin, len(sent.Pins))
	for _, pin := range sent.Pins {
		held[pin.Lineage] = pin
	}
	if slices.ContainsFunc(next.Pins, func(wanted lifeboatv1.Pin) bool { return !covers(held[wanted.Lineage], wanted) }) {
		return next.Pins
	}
	return sent.Pins
}

// leasesIn returns an order's nonces by store.
func leasesIn(order lifeboatv1.ClusterAgentSpec) map[string]string {
	leases := map[string]string{}
	for _, store := range order.Stores {
		if store.Keeper != nil && store.Keeper.Lease != "" {
			leases[store.Name] = store.Keeper.Lease
		}
	}
	return leases
}
