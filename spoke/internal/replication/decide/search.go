package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Search says which point a promotion may start from.
type Search struct {
	recoverypoint.Query
	// Held is a point that the standby's volumes have whole. They need no store for it.
	Held recoverypoint.Found
	// LocalStore is where the primary's points count as synced.
	LocalStore string
}

// NewSearch returns the search of a failover to the group's cluster. It takes no point that is older than the hub's, or than the standby's own.
func NewSearch(group *dr.VolumeReplicationGroup) Search {
	order := group.Spec.Order
	search := Search{LocalStore: order.LocalStore, Query: recoverypoint.Query{
		Stores: LocalFirst(group), Only: order.Point, Live: *order.Live, NewestKnown: order.NewestKnown,
		ConsistentOnly: !group.Spec.Accept.Has(lifeboatv1.GapNotCrashConsistent),
	}}
	if held := group.Status.HeldPoint; held != nil && order.Point == "" && search.Admits(*held) && search.NewestKnown.Before(held.ID) {
		search.NewestKnown = held.ID
	}
	return search
}

// Choose takes what the stores have answered, and returns the point to start from. If the best in reach needs a
// person's consent, it returns that with an error.
func (s Search) Choose(found recoverypoint.Found, err error) (recoverypoint.Found, error) {
	if errors.Is(err, version.ErrNewer) {
		return recoverypoint.Found{}, err
	}
	// The objects are in a store alone, so a point that has any is of no use without one.
	if held := s.Held; held.Record != nil && held.Objects == nil && !held.Empty() {
		switch {
		case s.Admits(held.Point) && (found.Record == nil || !held.ID.Before(found.ID)):
			found.Record, found.Store, err = held.Record, held.Store, nil
		case s.Only == "" && held.NotCrashConsistent && held.ID.Epoch() == s.Live.Epoch && (found.Inconsistent == nil || found.Inconsistent.ID.Before(held.ID)):
			found.Inconsistent = held.Record
		}
	}
	if s.Only != "" {
		return found, err
	}
	if newer := found.Inconsistent; newer != nil && s.needsInconsistent(found) {
		return recoverypoint.Found{Record: newer}, conditions.StalledError(dr.ReasonNotCrashConsistent, fmt.Errorf(
			"the newest recovery point, of %s, is not known to be crash-consistent, so files may be missing from it and a database may not open", captured(newer)))
	}
	// If nobody knows how far the primary had come, only the store in which points count can tell.
	unsure := s.NewestKnown == "" && found.HasPast() && found.Store != s.LocalStore && slices.Contains(found.Unreached, s.LocalStore)
	if err == nil && (unsure || found.ID.Before(s.NewestKnown)) {
		return found, conditions.StalledError(dr.ReasonOlderPoint, fmt.Errorf(
			"the newest recovery point in reach is of %s, and lacks all that was written since. %s", captured(found.Record), whyOlder(found, s.NewestKnown)))
	}
	return found, err
}

// needsInconsistent reports whether no consistent point can stand in for the newer one that is not.
func (s Search) needsInconsistent(found recoverypoint.Found) bool {
	switch {
	case found.Record == nil:
		return true
	case found.Inconsistent.ID.Before(found.ID):
		return false
	default:
		// A mirror has only its last sync, whichever point names it.
		mirrored := slices.ContainsFunc(found.Volumes, func(v recoverypoint.Volume) bool { return v.Method == dr.MethodStorage })
		return mirrored || s.NewestKnown == "" || found.ID.Before(s.NewestKnown)
	}
}

func captured(record *recoverypoint.Record) string {
	return record.CaptureTime.UTC().Format(time.RFC3339)
}

func whyOlder(found recoverypoint.Found, newest dr.PointID) string {
	newer := cmp.Or(string(newest), "a newer one")
	if len(found.Unreached) > 0 {
		return fmt.Sprintf("Store %s does not answer, and may have %s", strings.Join(found.Unreached, " or "), newer)
	}
	return "No store has a whole copy of " + newer
}
