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
	// Named means that Only is a person's choice, and not a relocation's final point.
	Named bool
	// InPlace means that the live primary itself is promoted.
	InPlace bool
	// OnVolumes is the last point that the standby's volumes had whole. Unlike Held, it is still known after a restart.
	OnVolumes dr.PointID
}

// NewSearch returns the search of a failover to the group's cluster. It takes no point that is older than the hub's, or than the standby's own.
func NewSearch(group *dr.VolumeReplicationGroup) Search {
	order := group.Spec.Order
	search := Search{LocalStore: order.LocalStore, Query: recoverypoint.Query{
		Stores: group.LocalFirst(), Only: order.Point, Live: *order.Live, NewestKnown: order.NewestKnown,
		ConsistentOnly: !group.Spec.Accept.Has(lifeboatv1.GapNotCrashConsistent),
	}}
	search.InPlace = order.InPlace
	search.Named = order.Point != "" && group.Spec.Action == dr.ActionFailover
	if held := group.Status.HeldPoint; held != nil && order.Point == "" && search.Admits(*held) {
		if search.OnVolumes = held.ID; search.NewestKnown.Before(held.ID) {
			search.NewestKnown = held.ID
		}
	}
	return search
}

// Run asks the stores through find, and answers as Choose does. In place of a named point whose data is damaged, it offers the one before.
func (s Search) Run(find func(recoverypoint.Query) (recoverypoint.Found, error)) (recoverypoint.Found, error) {
	found, err := s.Choose(find(s.Query))
	if err == nil {
		if refusal := s.refuseRegrouping(found, find); refusal != nil {
			return recoverypoint.Found{}, refusal
		}
	}
	damaged := slices.ContainsFunc(s.Skip, func(skipped recoverypoint.Copy) bool { return skipped.ID == s.Only })
	if err == nil || !s.Named || !damaged || errors.Is(err, version.ErrNewer) {
		return found, err
	}
	earlier := s.Query
	earlier.Only, earlier.NewestKnown, earlier.OlderThan = "", "", s.Only
	if older, failure := find(earlier); failure == nil {
		return s.offerOlder(older, fmt.Errorf(
			"no store in reach has a whole copy of recovery point %s. The one before it is of %s, and lacks all that was written since", s.Only, captured(older.Record)))
	}
	return found, err
}

// refuseRegrouping keeps an earlier point from getting past the announcement of a change to a mirror group.
// The storage has one copy of the group, whichever point names it.
func (s Search) refuseRegrouping(found recoverypoint.Found, find func(recoverypoint.Query) (recoverypoint.Found, error)) error {
	mayBeOlder := s.Named || (s.Only == "" && len(s.Skip) > 0)
	if !mayBeOlder || s.InPlace || !found.Grouped() {
		return nil
	}
	newest := s.Held.Record
	inReach, err := find(recoverypoint.Query{Stores: s.Stores, Live: s.Live, NewestKnown: s.NewestKnown})
	if err == nil && (newest == nil || newest.ID.Before(inReach.ID)) {
		newest = inReach.Record
	}
	if newest == nil || !found.ID.Before(newest.ID) || !newest.Regrouping() {
		return nil
	}
	return conditions.StalledError(dr.ReasonVolumeNotWhole, fmt.Errorf("a mirror group may be half-copied, since a PVC was about to join or leave it after recovery point %s: "+
		"wait for a later point. If the primary is gone for good and the storage shows a whole copy here, name the newest, %s, in spec.recoveryPoint", found.ID, newest.ID))
}

// Choose takes what the stores have answered, and returns the point to start from. If the best in reach needs a
// person's consent, it returns that with an error.
func (s Search) Choose(found recoverypoint.Found, err error) (recoverypoint.Found, error) {
	if errors.Is(err, version.ErrNewer) {
		return recoverypoint.Found{}, err
	}
	if held := s.Held; held.Record != nil && (held.Objects == nil || held.Archive != nil) && !held.Empty() {
		switch {
		// A store that has the same point serves its objects, which spares the promotion saving them.
		case s.Admits(held.Point) && (found.Record == nil || found.ID.Before(held.ID) || (found.ID == held.ID && held.Objects == nil)):
			found.Record, found.Store, found.Archive, err = held.Record, held.Store, held.Archive, nil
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
		return s.offerOlder(found, fmt.Errorf(
			"the newest recovery point in reach is of %s, and lacks all that was written since. %s", captured(found.Record), s.whyOlder(found)))
	}
	return found, err
}

const (
	mixedInstants = "its files would be older than the mirrored volumes, which have only their last sync"
	acceptMix     = "add NotCrashConsistent to spec.accept to start from data that is not of one instant"
)

// offerOlder asks for consent to a point that is not the newest. Naming it is not enough if its volumes would be of different times.
func (s Search) offerOlder(older recoverypoint.Found, loss error) (recoverypoint.Found, error) {
	if s.ConsistentOnly && mixesMethods(older.Record) {
		return recoverypoint.Found{}, conditions.StalledError(dr.ReasonNotCrashConsistent, fmt.Errorf("%w. Also, %s: fix a store, or %s", loss, mixedInstants, acceptMix))
	}
	if older.Grouped() {
		loss = fmt.Errorf("%w. If a PVC has since joined or left a mirror group, that may be half-copied: check in the storage that the copy here is whole", loss)
	}
	return older, conditions.StalledError(dr.ReasonOlderPoint, loss)
}

func hasMirrors(point *recoverypoint.Record) bool {
	return slices.ContainsFunc(point.Volumes, func(v recoverypoint.Volume) bool { return v.Method == dr.MethodStorage })
}

// mixesMethods reports whether going back to the point would roll back only some of its volumes.
func mixesMethods(point *recoverypoint.Record) bool {
	return len(point.Moved()) > 0 && hasMirrors(point)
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
		return hasMirrors(found.Record) || s.NewestKnown == "" || found.ID.Before(s.NewestKnown)
	}
}

func captured(record *recoverypoint.Record) string {
	return record.CaptureTime.UTC().Format(time.RFC3339)
}

func (s Search) whyOlder(found recoverypoint.Found) string {
	newer := cmp.Or(string(s.NewestKnown), "a newer one")
	why := "No store has a whole copy of " + newer
	if len(found.Unreached) > 0 {
		why = fmt.Sprintf("Store %s does not answer, and may have %s", strings.Join(found.Unreached, " or "), newer)
	}
	if found.HasPast() && found.ID.Before(s.OnVolumes) {
		why += fmt.Sprintf(". The volumes here last held %s, which they can't serve without a store, and would be overwritten", s.OnVolumes)
	}
	return why
}
