package vrg

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

const parallelMoves = 8

// lack says why something does not hold.
type lack struct {
	reason  dr.Reason
	message string
	blocked bool
}

// findings is what one pass has found out.
type findings struct {
	// lack is nil if the order is carried out.
	lack *lack
	// moved means that the pass wrote something, so that all else is out of date.
	moved   bool
	recheck time.Duration

	members    []*volume.Volume
	departures []*volume.Volume
	// point is the base point of a promotion, or the final point of a drain.
	point dr.PointID
	// away is a newer point that is whole away from this site.
	away *dr.Point
	// committing means that a store has yet to take or refuse the point of the mirrors' last sync.
	committing bool
	// unreplicated and unrecorded say what the protection lacks.
	unreplicated, unrecorded *lack

	// work lists the volumes that wait for a mover.
	work     []*volume.Volume
	transfer *dr.Transfer
	// held is a point that a standby's volumes have whole, and warning what they lack of it.
	held    *dr.Point
	warning string
	catalog []dr.Point

	// mirrorClasses are those of this cluster, and resyncing means that a standby's resyncs have all begun.
	mirrorClasses []dr.MirrorClass
	resyncing     bool

	// unstarted says what keeps the application's objects from being in service.
	unstarted  *lack
	superseded *dr.Promotion
}

func (f findings) settled() bool { return !f.moved && f.lack == nil }

type decider func(*volume.Volume, volume.Goal) volume.Decision

func (r *reconciler) carryOut(ctx context.Context, group *dr.VolumeReplicationGroup, memory *memory, slower int) (findings, error) {
	order := group.Spec.Order
	goal := volume.Goal{
		Shared: group.Spec.Sync != nil, Order: order, Role: group.Spec.ReplicationState, Action: group.Spec.Action,
		Deleting: group.DeletionTimestamp != nil, Now: time.Now(),
	}
	if !memory.refusedAt.IsZero() {
		goal.Overflow = r.movers.Namespace()
	}
	if order.Live == nil && order.Step != dr.StepSurvey && order.Step != dr.StepRelease {
		return findings{}, fmt.Errorf("spec.order.live is missing for step %s: only the hub should write this object", order.Step)
	}
	marks, err := r.readCopy(ctx, group)
	if err != nil {
		return findings{}, err
	}
	p := pass{r, group, memory, marks, goal}
	switch {
	case order.Step == dr.StepRelease:
		return p.release(ctx)
	case goal.Deleting || order.Step == dr.StepSurvey || order.Step == dr.StepKeep:
		return p.keep(ctx)
	case order.Step == dr.StepPromote:
		return p.promote(ctx)
	case order.Step == dr.StepStandby:
		return p.standBy(ctx)
	case order.Step == dr.StepDrain:
		return p.drain(ctx)
	case order.Step == dr.StepServe || order.Step == dr.StepHold:
		return p.serve(ctx)
	default:
		return findings{}, fmt.Errorf("the order has the step %q, so %w", order.Step, version.ErrNewer)
	}
}

// pass is one look at a group.
type pass struct {
	*reconciler
	group  *dr.VolumeReplicationGroup
	memory *memory
	marks  *copyMarks
	goal   volume.Goal
}

// keep is any order that concerns only the volumes.
func (p pass) keep(ctx context.Context) (findings, error) {
	set, err := p.observer(ctx).Observe(ctx, p.group, nil)
	if err != nil {
		return findings{}, err
	}
	found, err := p.advance(ctx, set, (*volume.Volume).Next)
	if p.goal.Order.Step == dr.StepKeep {
		found.point = keptPoint(p.group)
	}
	return found, err
}

func (p pass) release(ctx context.Context) (findings, error) {
	if err := p.releaseCopy(ctx); err != nil {
		return findings{}, err
	}
	return p.keep(ctx)
}

// observer reads past the cache where acting on old news could not be undone.
func (p pass) observer(ctx context.Context) volume.Observer {
	group := p.group
	observer := volume.Observer{Cache: p.client, AgentNamespace: p.movers.Namespace(), Mirroring: p.mirroring.Present(), SnapshotClass: func(driver string) string {
		selector, err := metav1.LabelSelectorAsSelector(&group.Spec.Async.VolumeSnapshotClassSelector)
		if err != nil {
			return ""
		}
		name, _ := p.movers.SnapshotClass(ctx, driver, selector)
		return name
	}}
	if oneWay(group) {
		observer.Live = p.live
	}
	return observer
}

// advance makes each volume's next move, and sums up what the others wait for.
func (p pass) advance(ctx context.Context, set volume.Set, next decider) (findings, error) {
	goal := p.goal
	var (
		found findings
		moves errgroup.Group
	)
	moves.SetLimit(parallelMoves)
	for _, v := range set.Volumes {
		if v.Member(goal) {
			found.members = append(found.members, v)
		}
		if v.Departed(goal) {
			found.departures = append(found.departures, v)
		}
		switch decision := next(v, goal); {
		case decision.Move != "":
			found.moved = true
			log.FromContext(ctx).V(1).Info(string(decision.Move), "pvc", v.Name)
			moves.Go(func() error { return v.Apply(ctx, p.client, goal, decision) })
		case !decision.Settled():
			found.recheck = sooner(found.recheck, decision.Recheck)
			if decision.Work != "" {
				found.work = append(found.work, v)
			}
			if found.lack == nil || (decision.Condition.Stalled && !found.lack.blocked) {
				found.lack = &lack{reason: dr.Reason(decision.Condition.Reason), message: decision.Condition.Message, blocked: decision.Condition.Stalled}
			}
		}
	}
	return found, moves.Wait()
}

// keptPoint is where an epoch starts whose primary stays the same.
func keptPoint(group *dr.VolumeReplicationGroup) dr.PointID {
	live := group.Spec.Order.Live
	if sync := group.Status.LastGroupSync; sync != nil && sync.ID.Epoch() == live.Epoch {
		return sync.ID
	}
	return live.BasePoint
}

func ownerOf(group *dr.VolumeReplicationGroup) string { return "vrg/" + group.Name }

func shelfOf(group *dr.VolumeReplicationGroup) recoverypoint.Prefix {
	return recoverypoint.Prefix{Namespace: group.Namespace, Name: group.Name, Lineage: group.Spec.Order.Lineage}
}

func localFirst(group *dr.VolumeReplicationGroup) []string {
	stores := slices.Clone(group.Spec.S3Profiles)
	if at := slices.Index(stores, group.Spec.Order.LocalStore); at > 0 {
		stores[0], stores[at] = stores[at], stores[0]
	}
	return stores
}
