package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
)

// SnapshotRequest asks for a snapshot of a bound claim.
type SnapshotRequest struct {
	Claim *corev1.PersistentVolumeClaim
	// Class is a VolumeSnapshotClass.
	Class string
	RunAs identity.RunAs
}

// Snapshots is a set of clones. Its zero value holds none, and can be released.
type Snapshots struct {
	// Clones are by the names of their sources.
	Clones map[string]*Clone

	runner  *Runner
	call    call
	sources []*source
}

// source is one claim on its way to a clone.
type source struct {
	SnapshotRequest
	pv corev1.PersistentVolume
	// taken is the snapshot of the volume. The clone is made from snapshot, which may be its twin in the agent's namespace.
	taken, snapshot *snapshotv1.VolumeSnapshot
	clone           *corev1.PersistentVolumeClaim
}

// TakeSnapshots snapshots claims of one namespace together, and clones each. It calls cut,
// if set, once all snapshots are cut, which may be long before they are ready. After an
// error cut may not have been called, and there is nothing to release.
func (r *Runner) TakeSnapshots(ctx context.Context, owner string, requests []SnapshotRequest, cut func()) (Snapshots, error) {
	if cut == nil {
		cut = func() {}
	}
	f := Snapshots{Clones: map[string]*Clone{}}
	if len(requests) == 0 {
		cut()
		return f, nil
	}
	f.runner, f.call = r, r.calls.begin(requests[0].Claim.Namespace, owner)
	for _, request := range requests {
		f.sources = append(f.sources, &source{SnapshotRequest: request})
	}
	if err := f.take(ctx, cut); err != nil {
		// The janitor removes what was made.
		r.calls.end(f.call)
		if ctx.Err() != nil {
			return Snapshots{}, ctx.Err()
		}
		return Snapshots{}, fmt.Errorf("%w: %s", ErrSnapshot, strings.ReplaceAll(err.Error(), f.call.id, "*"))
	}
	return f, nil
}

// KeepUntil spares the snapshots that make the next ones cheap, until done ends or their owner keeps later ones.
func (f Snapshots) KeepUntil(done context.Context) {
	if f.runner == nil {
		return
	}
	var kept []types.UID
	for _, s := range f.sources {
		if buildsOnLastSnapshot(s.driver()) {
			kept = append(kept, s.taken.UID)
		}
	}
	f.runner.calls.keep(done, f.call, kept)
}

// Release deletes the clones, their backing volumes and the snapshots, even if ctx
// has ended. It does not wait for them to go. What it fails to delete is tried again.
func (f Snapshots) Release(ctx context.Context) (failures error) {
	if f.runner == nil {
		return nil
	}
	defer f.runner.calls.end(f.call)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	for _, s := range f.sources {
		made := slices.Compact([]client.Object{s.clone, s.snapshot, s.taken})
		failures = errors.Join(failures, f.runner.remove(ctx, slices.DeleteFunc(made, f.runner.calls.keeps)...))
	}
	return failures
}

func (f *Snapshots) take(ctx context.Context, cut func()) error {
	r, captured := f.runner, time.Now()
	if !r.snapshots.Present() {
		return errors.New("the cluster has no VolumeSnapshot kind: install the CSI snapshot CRDs and controller")
	}
	if err := f.each(func(s *source) error { return f.createSnapshot(ctx, s) }); err != nil {
		return err
	}
	if err := r.awaitSnapshots(ctx, f.sources, isCut, time.Now().Add(r.options.StartTimeout)); err != nil {
		return err
	}
	cut()
	// Some storage uploads a snapshot for hours before it is ready.
	if err := r.awaitSnapshots(ctx, f.sources, isReady, time.Time{}); err != nil {
		return err
	}
	if err := f.each(func(s *source) error { return f.createClone(ctx, s, captured) }); err != nil {
		return err
	}
	for _, s := range f.sources {
		_, f.Clones[s.Claim.Name] = s.cloneOf(f.call, captured)
	}
	return nil
}

func (f *Snapshots) createClone(ctx context.Context, s *source, captured time.Time) error {
	r := f.runner
	create := func() error {
		s.clone, _ = s.cloneOf(f.call, captured)
		return r.client.Create(ctx, s.clone)
	}
	if s.taken.Namespace == r.options.Namespace {
		if err := r.checkAliased(ctx, s.Claim); err != nil {
			return err
		}
		return create()
	}
	away, err := r.cloneGoesAway(ctx, s)
	if err != nil {
		return err
	}
	// A quota that spans namespaces shows only by its refusal.
	if !away {
		if err := create(); !NoRoom(err) {
			return err
		}
	}
	if err := r.export(ctx, f.call, s); err != nil {
		return err
	}
	if err := r.awaitSnapshots(ctx, []*source{s}, isReady, time.Now().Add(r.options.StartTimeout)); err != nil {
		return err
	}
	return create()
}

func (f *Snapshots) createSnapshot(ctx context.Context, s *source) error {
	r, c := f.runner, f.call
	if s.Claim.Namespace != c.namespace {
		return fmt.Errorf("PVC %s is not in namespace %s: freeze each namespace apart", s.Claim.Name, c.namespace)
	}
	if err := r.get(ctx, client.ObjectKey{Name: s.Claim.Spec.VolumeName}, &s.pv); err != nil {
		return err
	}
	create := func(namespace, claim string) error {
		s.taken = &snapshotv1.VolumeSnapshot{ObjectMeta: c.meta(namespace, c.name(clonePrefix, s.Claim.Name)), Spec: snapshotv1.VolumeSnapshotSpec{
			Source: snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: &claim}, VolumeSnapshotClassName: new(s.Class),
		}}
		s.snapshot = s.taken
		return r.client.Create(ctx, s.taken)
	}
	if err := create(c.namespace, s.Claim.Name); !NoRoom(err) || c.namespace == r.options.Namespace {
		return err
	}
	alias, err := r.alias(ctx, c, s.Claim)
	if err != nil {
		return err
	}
	return create(r.options.Namespace, alias)
}

func (f *Snapshots) each(do func(*source) error) error {
	var group errgroup.Group
	for _, s := range f.sources {
		group.Go(func() error { return do(s) })
	}
	return group.Wait()
}
