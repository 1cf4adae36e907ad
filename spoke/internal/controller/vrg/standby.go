package vrg

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// A standby looks for new points four times an interval, within these bounds.
const (
	fastestLook = 250 * time.Millisecond
	slowestLook = time.Minute
)

// follower finds the point that a standby should hold. It asks the stores, not the hub.
type follower struct {
	look   job[sighting]
	lookAt time.Time
	seen   sighting
	// damaged are the copies that could not be applied, until a newer point has been.
	damaged         []recoverypoint.Copy
	damage, failure *lack
	// filling means that the volumes are on their way to the point that was seen.
	filling bool
}

type sighting struct {
	recoverypoint.Found
	catalog map[dr.PointID]dr.Point
	// verified is the manifest of the last objects that were read whole, and flaw why the point's, or a newer point, can't be.
	verified string
	flaw     error
	// none means that every store has answered, and none has a point.
	none bool
}

// standBy is done once nothing of an earlier epoch is left. Its waiting volumes are a matter of their own.
func (p pass) standBy(ctx context.Context) (findings, error) {
	group, memory := p.group, p.memory
	f := &memory.follower
	recheck := f.follow(group, memory.filler.busy() || f.filling)
	set, err := p.observer(ctx).Observe(ctx, group, f.seen.Moved())
	if err != nil {
		return findings{}, err
	}
	p.goal.Point, p.goal.Searching = f.seen.Record, f.seen.Record == nil && !f.seen.none
	found, err := p.retire(ctx, set, (*volume.Volume).Next)
	found.recheck, found.catalog = sooner(found.recheck, recheck), f.listed(group)
	found.superseded, _ = memory.lookout.watch(group, slowestLook)
	if err != nil || found.moved || found.lack != nil {
		return found, err
	}
	if f.seen.Record == nil {
		found.unreplicated = cmp.Or(f.damage, lackOf(f.seen.flaw), &lack{reason: dr.ReasonWaitingForSync, message: "no store has shown a recovery point yet"})
		return found, nil
	}
	filling, failure, err := p.fill(ctx, set, f.seen.Found)
	if outdated(err) {
		return found, err
	}
	if err != nil {
		filling = findings{lack: p.memory.lackOfWrite(err), recheck: lastRetry}
	}
	if errors.Is(failure, repository.ErrDamaged) {
		f.damaged, f.damage, f.lookAt = append(f.damaged, f.seen.Copy()), filling.lack, time.Time{}
		f.seen.Found, filling.recheck = recoverypoint.Found{}, fastestLook
		memory.filler.forgetFailures()
	}
	f.note(group, set, filling, &found)
	found.warning = warningOf(set)
	return found, nil
}

// note reports a point once every waiting volume has it whole. A failure stands until then.
func (f *follower) note(group *dr.VolumeReplicationGroup, set volume.Set, filling findings, found *findings) {
	found.moved, found.transfer, found.recheck = filling.moved, filling.transfer, sooner(found.recheck, filling.recheck)
	blocked := filling.lack != nil && filling.lack.blocked
	f.filling = !filling.settled() && !blocked
	switch {
	case blocked:
		f.failure = filling.lack
	case filling.settled():
		if f.failure = nil; f.seen.HasPast() && f.seen.flaw == nil {
			found.held = &f.seen.Point
		}
		if f.pastTheDamage(group.Spec.Order.LocalStore) {
			f.damaged, f.damage = nil, nil
		}
	case group.Status.HeldPoint == nil || slices.ContainsFunc(set.Volumes, (*volume.Volume).Empty):
		found.unreplicated = filling.lack
	}
	found.unreplicated = cmp.Or(f.damage, f.failure, lackOf(f.seen.flaw), found.unreplicated, obstruction(set))
}

// obstruction finds what would stop a promotion, before a relocation stops the application.
func obstruction(set volume.Set) *lack {
	for _, v := range set.Volumes {
		for _, decision := range []volume.Decision{v.Unobstructed(), v.Reachable()} {
			if !decision.Settled() {
				return &lack{reason: dr.Reason(decision.Condition.Reason), message: decision.Condition.Message}
			}
		}
	}
	return nil
}

func (f *follower) pastTheDamage(localStore string) bool {
	return len(f.damaged) > 0 && (f.seen.Store == localStore || f.seen.Store == f.damaged[0].Store) &&
		!slices.ContainsFunc(f.damaged, func(c recoverypoint.Copy) bool { return c.Store == f.seen.Store && !c.ID.Before(f.seen.ID) })
}

func warningOf(set volume.Set) string {
	for _, v := range set.Volumes {
		if replica := v.Annotations.Replica; v.Wanted != nil && replica != nil && replica.Warning != "" {
			return "PVC " + v.Name + ": " + replica.Warning
		}
	}
	return ""
}

// follow takes in a finished look and starts the next when it is due, unless the point is in use.
func (f *follower) follow(group *dr.VolumeReplicationGroup, pinned bool) time.Duration {
	switch wait := time.Until(f.lookAt); {
	case wait > 0:
		return wait
	case pinned:
		return time.Second // This pass may be the one that ends the use.
	}
	last, skip := f.seen, slices.Clone(f.damaged)
	shelf, stores, live := shelfOf(group), localFirst(group), *group.Spec.Order.Live
	state := f.look.poll(func(ctx context.Context) (sighting, error) {
		return last.next(ctx, f.look.scope, shelf, recoverypoint.Query{Stores: stores, Live: live, Skip: skip}), nil
	})
	if !state.done {
		return 0
	}
	f.look.again()
	f.seen = state.value
	pause := min(max(pace(group)/4, fastestLook), slowestLook)
	if f.seen.Record == nil || f.seen.ID.Epoch() != live.Epoch {
		// An epoch's first point comes as soon as it can, whatever the interval.
		pause = min(pause, max(time.Since(f.look.scope.began)/4, fastestLook))
	}
	f.lookAt = time.Now().Add(pause)
	return pause
}

// next keeps to the site's own store while that serves: a volume is cheap to update only from one repository.
func (s sighting) next(ctx context.Context, scope *scope, shelf recoverypoint.Prefix, query recoverypoint.Query) sighting {
	stores := scope.stores
	local := query
	local.Stores = query.Stores[:1]
	found, err := shelf.Find(ctx, stores, local)
	if err != nil || len(query.Skip) > 0 {
		found, err = shelf.Find(ctx, stores, query)
	}
	if errors.Is(err, version.ErrNewer) {
		s.flaw = err
	}
	if s.none = errors.Is(err, recoverypoint.ErrNone); err != nil {
		return s
	}
	if from, err := stores.Get(found.Store); err == nil && found.HasPast() && (s.Record == nil || s.ID != found.ID || s.catalog == nil) {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		if catalog, err := shelf.Catalog(ctx, from, s.catalog); err == nil {
			s.catalog = catalog
		}
	}
	if s.Found, s.flaw = found, nil; found.Objects != nil && found.Objects.Data.Manifest != s.verified {
		if s.flaw = scope.verifyObjects(ctx, shelf, found); s.flaw == nil {
			s.verified = found.Objects.Data.Manifest
		}
	}
	return s
}

// listed leaves out the points that the store's keeper is about to delete.
func (f *follower) listed(group *dr.VolumeReplicationGroup) []dr.Point {
	if f.seen.Record == nil {
		return group.Status.RecoveryPoints
	}
	return recoverypoint.Kept(group.Spec.Async.History, slices.Collect(maps.Values(f.seen.catalog)))
}
