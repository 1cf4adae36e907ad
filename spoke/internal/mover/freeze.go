package mover

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FreezeRequest asks for a snapshot of a bound claim.
type FreezeRequest struct {
	Claim *corev1.PersistentVolumeClaim
	// Class is a VolumeSnapshotClass.
	Class string
}

// Frozen is a set of clones. Its zero value holds none, and can be released.
type Frozen struct {
	// Clones are the PVCs to ship, by the names of their sources.
	Clones map[string]string
	// Captured is no later than the earliest snapshot, by this process's clock.
	Captured time.Time

	runner *Runner
	call   call
	// made holds the clones before the snapshots, which is the order of their deletion.
	made []client.Object
}

// Freeze snapshots claims of one namespace together, and clones each. It calls cut,
// if set, once all snapshots are cut, which may be long before they are ready. After an
// error cut may not have been called, and there is nothing to release.
func (r *Runner) Freeze(ctx context.Context, owner string, requests []FreezeRequest, cut func()) (Frozen, error) {
	if cut == nil {
		cut = func() {}
	}
	f := Frozen{Clones: map[string]string{}, Captured: time.Now()}
	if len(requests) == 0 {
		cut()
		return f, nil
	}
	f.runner, f.call = r, r.calls.begin(requests[0].Claim.Namespace, owner)
	if err := f.take(ctx, requests, cut); err != nil {
		// The janitor removes what was made.
		r.calls.end(f.call)
		if ctx.Err() != nil {
			return Frozen{}, ctx.Err()
		}
		return Frozen{}, fmt.Errorf("%w: %s", ErrSnapshot, strings.ReplaceAll(err.Error(), f.call.id, "*"))
	}
	return f, nil
}

// Release deletes the clones, their backing volumes and the snapshots, even if ctx
// has ended. It does not wait for them to go. What it fails to delete is tried again.
func (f Frozen) Release(ctx context.Context) error {
	if f.runner == nil {
		return nil
	}
	defer f.runner.calls.end(f.call)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	return f.runner.remove(ctx, f.made...)
}

func (f *Frozen) take(ctx context.Context, requests []FreezeRequest, cut func()) error {
	r := f.runner
	if !r.snapshots.Present() {
		return errors.New("the cluster has no VolumeSnapshot kind: install the CSI snapshot CRDs and controller")
	}
	snapshots := make([]*snapshotv1.VolumeSnapshot, len(requests))
	for i, request := range requests {
		if request.Claim.Namespace != f.call.namespace {
			return fmt.Errorf("PVC %s is not in namespace %s: freeze each namespace apart", request.Claim.Name, f.call.namespace)
		}
		f.Clones[request.Claim.Name] = f.call.cloneName(request.Claim.Name)
		snapshots[i] = &snapshotv1.VolumeSnapshot{ObjectMeta: f.call.meta(f.Clones[request.Claim.Name]), Spec: snapshotv1.VolumeSnapshotSpec{
			Source:                  snapshotv1.VolumeSnapshotSource{PersistentVolumeClaimName: new(request.Claim.Name)},
			VolumeSnapshotClassName: new(request.Class),
		}}
	}
	if err := createAll(ctx, r.client, snapshots); err != nil {
		return err
	}
	if err := r.awaitSnapshots(ctx, snapshots, isCut, time.Now().Add(r.options.StartTimeout)); err != nil {
		return err
	}
	cut()
	// Some storage uploads a snapshot for hours before it is ready.
	if err := r.awaitSnapshots(ctx, snapshots, isReady, time.Time{}); err != nil {
		return err
	}
	for i, request := range requests {
		f.made = append(f.made, cloneOf(f.call, request.Claim, snapshots[i]))
	}
	err := createAll(ctx, r.client, f.made)
	for _, snapshot := range snapshots {
		f.made = append(f.made, snapshot)
	}
	return err
}

func createAll[T client.Object](ctx context.Context, c client.Client, objects []T) error {
	var group errgroup.Group
	for _, object := range objects {
		group.Go(func() error { return c.Create(ctx, object) })
	}
	return group.Wait()
}

// cloneOf has none of the source's labels, by which it would be protected or pruned.
func cloneOf(c call, source *corev1.PersistentVolumeClaim, snapshot *snapshotv1.VolumeSnapshot) *corev1.PersistentVolumeClaim {
	source = source.DeepCopy()
	size := source.Spec.Resources.Requests.Storage()
	for _, needed := range []*resource.Quantity{source.Status.Capacity.Storage(), snapshot.Status.RestoreSize} {
		if needed != nil && needed.Cmp(*size) > 0 {
			size = needed
		}
	}
	return &corev1.PersistentVolumeClaim{ObjectMeta: c.meta(snapshot.Name), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: source.Spec.AccessModes, VolumeMode: source.Spec.VolumeMode, StorageClassName: source.Spec.StorageClassName,
		Resources:  corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: *size}},
		DataSource: &corev1.TypedLocalObjectReference{APIGroup: new(snapshotv1.GroupName), Kind: "VolumeSnapshot", Name: snapshot.Name},
	}}
}
