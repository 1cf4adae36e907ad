package backup

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
)

// saveVolumes saves the claims that have a volume, and calls captured once later writes can't
// be part of any. Each is an upload of its own, so that one that fails loses no other.
func (b Backup) saveVolumes(ctx context.Context, claims []*corev1.PersistentVolumeClaim, captured func()) ([]backuprecord.Volume, error) {
	var bound []*corev1.PersistentVolumeClaim
	pods, namespaces := map[string]*corev1.PodList{}, map[string]*corev1.Namespace{}
	for _, claim := range claims {
		if claim.Spec.VolumeName == "" {
			continue
		}
		if bound = append(bound, claim); pods[claim.Namespace] == nil {
			pods[claim.Namespace], namespaces[claim.Namespace] = &corev1.PodList{}, &corev1.Namespace{}
			if err := errors.Join(b.Live.List(ctx, pods[claim.Namespace], client.InNamespace(claim.Namespace)),
				b.Live.Get(ctx, client.ObjectKey{Name: claim.Namespace}, namespaces[claim.Namespace])); err != nil {
				return nil, fmt.Errorf("read namespace %s and its pods: %w", claim.Namespace, err)
			}
		}
	}
	b.Tracker.Update(func(run *lifeboatv1.Run) {
		run.Progress.Step, run.Progress.VolumesTotal = "uploading volumes", int32(len(bound))
	})
	volumes := make([]backuprecord.Volume, len(bound))
	var reading, uploading sync.WaitGroup
	for i, claim := range bound {
		reading.Add(1)
		uploading.Go(func() {
			read := sync.OnceFunc(reading.Done)
			defer read()
			volumes[i] = b.saveVolume(ctx, claim, volume.UseOf(claim, pods[claim.Namespace].Items, namespaces[claim.Namespace].ObjectMeta), read)
		})
	}
	reading.Wait()
	captured()
	uploading.Wait()
	return volumes, ctx.Err()
}

func (b Backup) saveVolume(ctx context.Context, claim *corev1.PersistentVolumeClaim, use volume.Use, captured func()) backuprecord.Volume {
	saved := backuprecord.Volume{
		Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID, Node: use.Node, RunAs: ptr.Deref(use.RunAs, identity.RunAs{}), Scheduling: use.Scheduling,
	}
	source := b.Location.SourcePrefix() + "volumes/" + claim.Namespace + "/" + claim.Name
	toUpload := runner.Volume{Namespace: claim.Namespace, Claim: claim, Source: source, Node: use.Node, RunAs: saved.RunAs, Scheduling: use.Scheduling}
	err := b.inspect(ctx, &toUpload, &saved)
	if err == nil {
		saved.Data, err = b.upload(ctx, toUpload, captured)
	}
	switch {
	case err == nil:
		b.Tracker.Meter.For(source)(saved.Data.Size, saved.Data.Size)
		b.Tracker.Update(func(run *lifeboatv1.Run) { run.Progress.VolumesDone++ })
	case ctx.Err() == nil:
		saved.Missing = progress.Clip(err.Error())
		b.Tracker.Fault(fmt.Sprintf("the data of PVC %s/%s is not in the backup: %s", claim.Namespace, claim.Name, saved.Missing))
	}
	return saved
}

func (b Backup) upload(ctx context.Context, v runner.Volume, captured func()) (*snapshot.Snapshot, error) {
	var (
		data     snapshot.Snapshot
		err      error
		replaced bool
	)
	runner.Upload{
		Owner: "backup/" + b.Order.Stored.ID, Meter: &b.Tracker.Meter,
		Captured:     func() { captured(); replaced = b.replaced(ctx, v.Claim) },
		Volumes:      []runner.Volume{v},
		Destinations: []runner.Destination{{Store: b.Location.Store.Name()}},
	}.Run(ctx, b.Movers, func(_ string, delivery runner.Uploaded, failure error) {
		data, err = delivery.Snapshots[v.Source], failure
	})
	switch {
	case replaced:
		return nil, errors.New("another PVC took its name during the backup: take a new backup")
	case err != nil:
		return nil, err
	}
	return &data, nil
}

// replaced reports whether the claim's name, by which snapshots and movers find it, is known to be another's now.
// No finalizer holds the claim, as one does in replication.
func (b Backup) replaced(ctx context.Context, claim *corev1.PersistentVolumeClaim) bool {
	var now corev1.PersistentVolumeClaim
	err := b.Live.Get(ctx, client.ObjectKeyFromObject(claim), &now)
	if client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
		b.Tracker.Warn(fmt.Sprintf("could not check that PVC %s/%s was not replaced during the backup: if it was, take a new backup: %v", claim.Namespace, claim.Name, err))
	}
	return err == nil && now.UID != claim.UID
}

// inspect adds what the volume's PV tells. It fails for one that no mover can read.
func (b Backup) inspect(ctx context.Context, v *runner.Volume, saved *backuprecord.Volume) error {
	claim := v.Claim
	if claim.Status.Phase != corev1.ClaimBound {
		return fmt.Errorf("it is %s: check its PersistentVolume %s", claim.Status.Phase, claim.Spec.VolumeName)
	}
	var pv corev1.PersistentVolume
	if err := b.Live.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &pv); err != nil {
		return err
	}
	v.NodeBound, saved.Origin, saved.Zone = pvc.NodeBound(&pv), pvc.OriginOf(claim, &pv), pvc.ZoneOf(&pv)
	if ambiguous, err := pvc.Ambiguous(ctx, b.Live, &pv); err != nil {
		return err
	} else if ambiguous && v.Node == "" {
		return errors.New(pvc.WhichNode(&pv))
	}
	var class storagev1.StorageClass
	if pv.Spec.StorageClassName != "" {
		if err := b.Live.Get(ctx, client.ObjectKey{Name: pv.Spec.StorageClassName}, &class); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if pvc.Clones(&class, &pv) {
		v.SnapshotClass, _ = b.Movers.SnapshotClass(ctx, pv.Spec.CSI.Driver, nil)
	}
	if reason := volume.Unmovable(claim, v.SnapshotClass); reason != "" {
		return errors.New(reason)
	}
	return nil
}
