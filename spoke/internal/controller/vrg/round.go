package vrg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

// straggle is how long a round waits for further stores once one has answered.
const straggle = 3 * time.Second

var errStraggler = errors.New("it answers too slowly, or not at all")

// round ships a point's volumes, and commits the point to each store that has them all.
type round struct {
	scope    *scope
	shelf    recoverypoint.Prefix
	live     dr.Promotion
	stores   []string
	point    *draft
	shipment runner.Upload
	transfer *transfer
	// sources name the point's volumes in a repository. Those of mirrors are empty.
	sources []string
	// previous is what each store is known to hold.
	previous map[string]*draft
	// selection is nil unless the point has objects. A last point must have them all.
	selection  *resources.Selection
	last       bool
	namespaces []metav1.ObjectMeta
	// quiesce, if set, runs the pre hooks and returns what runs the post hooks.
	quiesce func(context.Context) (resume func() error, _ error)
	// needless, if set, spares a store the record of a delivery.
	needless func(runner.Uploaded) bool
}

// result is of one store. The round's last has none, and says what was wrong with the point, if anything.
type result struct {
	store string
	point *draft
	err   error
}

func newRound(scope *scope, group *dr.VolumeReplicationGroup, next *draft, members []*volume.Volume) *round {
	r := &round{
		scope: scope, shelf: shelfOf(group), live: *group.Spec.Order.Live, stores: group.Spec.S3Profiles, point: next,
		transfer: newTransfer(), sources: make([]string, len(members)), previous: map[string]*draft{},
	}
	step := group.Spec.Order.Step
	r.shipment = runner.Upload{Owner: ownerOf(group), Series: scope.ctx, Meter: &r.transfer.meter, Urgent: step == dr.StepDrain || step == dr.StepPromote}
	if r.last = step != dr.StepServe && step != dr.StepHold; group.Spec.KubeObjectProtection != nil {
		r.selection = new(selectionOf(group.DeepCopy()))
	}
	for i, v := range members {
		if !v.ByMover() {
			continue
		}
		// With the PV in it, a file is never skipped on the word of another copy's timestamps.
		r.sources[i] = r.shelf.Source(v.Namespace, v.Name+"/"+string(v.PV.UID))
		shipped := runner.Volume{
			Namespace: v.Namespace, Claim: v.Claim.DeepCopy(), Source: r.sources[i], Node: v.Node, NodeBound: volume.NodeBound(v.PV),
			RunAs: v.Annotations.RunAs, Scheduling: v.Annotations.Scheduling,
		}
		if !v.Aside() {
			shipped.SnapshotClass = v.SnapshotClass
			next.NotCrashConsistent = next.NotCrashConsistent || v.SnapshotClass == ""
		}
		r.shipment.Volumes = append(r.shipment.Volumes, shipped)
	}
	return r
}

// run reports once for each store. Reports may overlap.
func (r *round) run(ctx context.Context, report func(result)) {
	targets := r.prepare(ctx, report)
	if len(targets) == 0 {
		return
	}
	if !r.last {
		ctx = objectstore.WithLongRetry(ctx) // No action waits for this point.
	}
	began := time.Now()
	resume, captured, err := r.begin(ctx)
	r.shipment.Captured = func() { _ = resume() } // Its failure is reported below.
	for _, name := range slices.Sorted(maps.Keys(targets)) {
		if r.shipment.Destinations = append(r.shipment.Destinations, targets[name].Destination); err != nil {
			report(result{store: name, err: err})
		}
	}
	if err == nil {
		r.shipment.Run(ctx, r.scope.movers, func(name string, delivery runner.Uploaded, err error) {
			delivery.Began = began
			held := r.completed(delivery)
			if err == nil {
				err = r.deliver(ctx, targets[name], held, delivery, captured)
			}
			if err == nil {
				objectstore.EndLongRetry(ctx) // Waiting for another store would hold up the next point in this one.
			}
			report(result{store: name, point: held, err: err})
		})
	}
	report(result{err: cmp.Or(resume(), captured.gap())})
}

// begin runs the pre hooks and captures the objects. Whatever it returns, resume must be called.
func (r *round) begin(ctx context.Context) (resume func() error, captured *capturedObjects, err error) {
	resume = func() error { return nil }
	if r.quiesce != nil {
		resume, err = r.quiesce(ctx)
	}
	if err == nil && r.selection != nil {
		captured, err = r.scope.captureObjects(ctx, *r.selection, r.point.Volumes)
	}
	if err == nil && (r.last || captured.lacksAKind()) {
		err = captured.gap()
	}
	return resume, captured, err
}

// deliver completes the point in a store that has its volumes.
func (r *round) deliver(ctx context.Context, to target, held *draft, delivery runner.Uploaded, captured *capturedObjects) error {
	if captured != nil {
		stored, err := r.scope.storeObjects(ctx, r.shelf, to.Store, captured, to.objects, to.Repair)
		if err != nil {
			return err
		}
		stored.Namespaces, held.Objects = r.namespaces, &stored
	}
	if r.needless != nil && r.needless(delivery) {
		return nil
	}
	if err := r.scope.commit(ctx, r.shelf, to.Store, &held.Record); err != nil || !to.Repair || r.point.Salvaged {
		return err
	}
	return r.scope.withStore(ctx, to.Store, r.shelf.Repaired)
}

// target is a store, with what its last point holds.
type target struct {
	runner.Destination
	objects *recoverypoint.Objects
}

// prepare leaves out the stores that don't answer, so that they hold up no mover.
func (r *round) prepare(ctx context.Context, report func(result)) map[string]target {
	targets := map[string]target{}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	type answer struct {
		target target
		err    error
	}
	answers := make(chan answer, len(r.stores))
	for _, name := range r.stores {
		go func() {
			target, err := r.target(ctx, name)
			if err != nil && ctx.Err() != nil {
				err = fmt.Errorf("store %s: %w", name, errStraggler)
			}
			answers <- answer{target, err}
		}()
	}
	for range r.stores {
		next := <-answers
		if next.err != nil {
			report(result{store: next.target.Store, err: storeFailure{next.err}})
			continue
		}
		targets[next.target.Store] = next.target
		defer time.AfterFunc(straggle, cancel).Stop()
	}
	return targets
}

func (r *round) target(ctx context.Context, name string) (found target, err error) {
	found.Destination = runner.Destination{Store: name, Previous: map[string]snapshot.Snapshot{}}
	to, err := r.scope.stores.Get(name)
	if err != nil {
		return found, err
	}
	if found.Repair, err = r.shelf.DamageReported(ctx, to); err != nil || r.point.Salvaged {
		return found, err
	}
	last := &recoverypoint.Record{}
	if held := r.previous[name]; held != nil {
		last = &held.Record
	} else if newest, err := r.shelf.Find(ctx, r.scope.stores, recoverypoint.Query{Stores: []string{name}, Live: r.live}); err == nil {
		last = newest.Record
	}
	for _, v := range last.Moved() {
		found.Previous[v.Data.Source] = *v.Data
	}
	found.objects = last.Objects
	return found, nil
}

// completed is the point as one store has it.
func (r *round) completed(delivery runner.Uploaded) *draft {
	held := *r.point
	held.Volumes = slices.Clone(held.Volumes)
	for i, source := range r.sources {
		if source != "" {
			held.Volumes[i].Data = new(delivery.Snapshots[source])
		}
	}
	if began := metav1.NewTime(delivery.Began.Truncate(time.Second)); held.CaptureTime.IsZero() || began.Before(&held.CaptureTime) {
		held.CaptureTime = began
	}
	held.Duration = &metav1.Duration{Duration: time.Since(delivery.Began).Round(time.Millisecond)}
	held.Bytes = new(*cmp.Or(held.Bytes, new(int64)) + delivery.Bytes)
	return &held
}
