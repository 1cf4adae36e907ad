package vrg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/repository"
)

// search finds the point that a promotion starts from.
type search struct {
	job job[recoverypoint.Found]
	// damaged are the copies that could not be applied, and damage is the first cause.
	damaged []recoverypoint.Copy
	damage  error
	// failing is a store whose data was out of reach, and which so loses a tie.
	failing string
	// sighted is a point that appeared after the first search.
	sighted dr.PointID
}

// promote goes in three phases, each for all volumes: nothing is overwritten while one
// has an obstacle, and none is handed over before all hold the point.
func (p pass) promote(ctx context.Context) (findings, error) {
	memory := p.memory
	base, waiting := memory.search.poll(p.group)
	if base.Record == nil {
		return waiting, nil
	}
	if unfit := unfitToFailOverTo(base.Record, p.goal, p.group.Spec.KubeObjectProtection != nil); unfit != nil {
		return findings{lack: unfit}, nil
	}
	set, err := p.observeForPromotion(ctx, base.OnStandbyOf(p.goal.Order.Live.Cluster))
	if err != nil {
		return findings{}, err
	}
	p.goal.Point = base.Record
	found, err := p.retire(ctx, set, (*volume.Volume).Obstacle)
	if found.lack != nil && found.lack.reason == dr.ReasonVolumeNotWhole && p.goal.Order.Point == "" {
		found.recheck = sooner(found.recheck, p.awaitNewerPoint(base))
	}
	if err != nil || !found.settled() {
		return found, err
	}
	found, failure, err := p.fill(ctx, set, base)
	if err == nil && found.settled() {
		found, failure, err = p.prepareObjects(ctx, base)
	}
	if failure != nil && !memory.filler.busy() && memory.search.reconsider(base, failure) {
		memory.filler.forgetFailures()
		memory.stagehand.verify = job[struct{}]{scope: memory.scope}
		found.lack.blocked, found.recheck = false, firstRetry
	}
	if err != nil || !found.settled() {
		return found, err
	}
	found, err = p.advance(ctx, set, (*volume.Volume).Next)
	found.point = base.ID
	return found, err
}

// awaitNewerPoint searches again once the primary has committed a newer point, which may prove a resync finished.
func (p pass) awaitNewerPoint(base recoverypoint.Found) time.Duration {
	f, s := &p.memory.follower, &p.memory.search
	recheck := f.follow(p.group, false)
	if f.seen.Record != nil && base.ID.Before(f.seen.ID) && s.sighted.Before(f.seen.ID) {
		s.sighted = f.seen.ID
		s.job.again()
		return fastestLook
	}
	return recheck
}

// prepareObjects checks the point's objects, and leaves them for serving to restore: no workload starts before its epoch is live.
func (p pass) prepareObjects(ctx context.Context, base recoverypoint.Found) (found findings, failure, err error) {
	if base.Objects == nil {
		return findings{}, nil, nil
	}
	verify, shelf := &p.memory.stagehand.verify, shelfOf(p.group)
	found = errand(verify, dr.ReasonRestoring, "checking the objects of recovery point "+string(base.ID), func(ctx context.Context) error {
		// A workload that lacks storage must not keep the others from starting. Its restore names it.
		if err := p.memory.scope.verifyObjects(ctx, shelf, base); !errors.Is(err, pvc.ErrNoStorage) {
			return err
		}
		return nil
	})
	if !found.settled() {
		if verify.running == nil {
			failure = verify.state.err
		}
		return found, failure, nil
	}
	return found, nil, p.marks.set(ctx, p.client, copyDormant)
}

// observeForPromotion trusts the cache unless a volume has writes that could be lost.
func (p pass) observeForPromotion(ctx context.Context, wanted []recoverypoint.Volume) (volume.Set, error) {
	observer := p.observer(ctx)
	set, err := observer.Observe(ctx, p.group, wanted)
	if err != nil || !slices.ContainsFunc(set.Volumes, func(v *volume.Volume) bool { return v.HasOldWrites(p.goal) }) {
		return set, err
	}
	observer.Live = p.live
	return observer.Observe(ctx, p.group, wanted)
}

// unfitToFailOverTo refuses a named point that would not bring back what its name promises.
func unfitToFailOverTo(record *recoverypoint.Record, goal volume.Goal, needsObjects bool) *lack {
	refuse := func(format string, args ...any) *lack {
		return &lack{reason: dr.ReasonNoRecoveryPoint, message: fmt.Sprintf(format, args...), blocked: true}
	}
	switch {
	case goal.Action != dr.ActionFailover || goal.Order.Point == "":
		return nil
	case record.Empty() || (needsObjects && record.Objects == nil):
		return refuse("recovery point %s does not hold the application: name another in spec.recoveryPoint", record.ID)
	case record.ID.Before(goal.Order.NewestKnown) && !record.HasPast():
		return refuse("mirrored volumes can't be rolled back to recovery point %s: remove spec.recoveryPoint, or name the newest, %s",
			record.ID, goal.Order.NewestKnown)
	default:
		return nil
	}
}

// reconsider searches again if another store or an older point may get past the failure.
func (s *search) reconsider(base recoverypoint.Found, failure error) bool {
	switch {
	case errors.Is(failure, repository.ErrDamaged):
		if s.damaged = append(s.damaged, base.Copy()); s.damage == nil {
			s.damage = failure
		}
	case errors.Is(failure, runner.ErrStore):
		s.failing = base.Store
	default:
		return false
	}
	s.job.again()
	return errors.Is(failure, repository.ErrDamaged)
}

// poll searches the stores in the background, and again while it finds nothing.
func (s *search) poll(group *dr.VolumeReplicationGroup) (recoverypoint.Found, findings) {
	order, shelf := group.Spec.Order, shelfOf(group)
	query := recoverypoint.Query{Stores: localFirst(group), Only: order.Point, Live: *order.Live, NewestKnown: order.NewestKnown, Skip: slices.Clone(s.damaged)}
	if query.NewestKnown.Before(s.sighted) {
		query.NewestKnown = s.sighted
	}
	if at := slices.Index(query.Stores, s.failing); at >= 0 {
		query.Stores = append(slices.Delete(query.Stores, at, at+1), s.failing)
	}
	if reported := group.Status.Outcome; reported.Epoch == order.Epoch && reported.Step == order.Step && reported.Result == dr.Done {
		query.Only = reported.Point // The order was amended, but the hub may have stored this point.
	}
	state := s.job.poll(func(ctx context.Context) (recoverypoint.Found, error) {
		return shelf.Find(ctx, s.job.scope.stores, query)
	})
	switch {
	case state.done:
		return state.value, findings{}
	case state.err == nil:
		return recoverypoint.Found{}, findings{lack: &lack{reason: dr.ReasonRestoring, message: "looking for the newest recovery point"}}
	case errors.Is(state.err, version.ErrNewer):
		message := fmt.Sprintf("%v, or name an older point in spec.recoveryPoint and lose what was written since", state.err)
		return recoverypoint.Found{}, findings{lack: &lack{reason: dr.ReasonNewerFormat, message: message, blocked: true}, recheck: state.retryIn}
	case s.damage != nil:
		if state.retryIn >= lastRetry/2 {
			s.damaged = nil // Someone may have mended the store.
		}
		message := fmt.Sprintf("every eligible recovery point in reach is damaged: mend a store, or withdraw the action (%v)", s.damage)
		return recoverypoint.Found{}, findings{lack: &lack{reason: dr.ReasonDataDamaged, message: message, blocked: true}, recheck: state.retryIn}
	default:
		message := fmt.Sprintf("no whole recovery point of epoch %d is in reach, as before the first sync has finished: wait for one, "+
			"mend a store, or withdraw the action (%v)", order.Live.Epoch.Number, state.err)
		return recoverypoint.Found{}, findings{lack: &lack{reason: dr.ReasonNoRecoveryPoint, message: message, blocked: true}, recheck: state.retryIn}
	}
}
