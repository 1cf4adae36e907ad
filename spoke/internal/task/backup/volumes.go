package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/consistency"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/hook"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
)

// saveVolumes saves the claims that have a volume, and calls captured once later writes can't
// be part of any. Only those that are written together share an upload, so a failure loses no unrelated volume.
func (b Backup) saveVolumes(ctx context.Context, claims []*corev1.PersistentVolumeClaim, previous map[types.UID]snapshot.Snapshot, captured func(),
	quiesced []client.ObjectKey, freeze hook.Freeze,
) ([]backuprecord.Volume, error) {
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
	saved := make([]backuprecord.Volume, len(bound))
	var readable []source
	for i, claim := range bound {
		next := b.sourceOf(claim, volume.UseOf(claim, pods[claim.Namespace].Items, namespaces[claim.Namespace].ObjectMeta), &saved[i])
		if err := b.inspect(ctx, &next.Volume, next.saved); err != nil {
			b.lose(ctx, next, err)
		} else {
			readable = append(readable, next)
		}
	}
	var reading, uploading sync.WaitGroup
	sets := consistency.WrittenTogether(readable, func(s source) []client.ObjectKey { return s.Writers })
	hooks, uploaded := consistency.Hooks{Possible: true, Quiesced: quiesced}, make([]runner.Uploaded, len(sets))
	for i, set := range sets {
		reading.Add(1)
		uploading.Go(func() { uploaded[i] = b.upload(ctx, set, previous, hooks, freeze, reading.Done) })
	}
	reading.Wait()
	captured()
	uploading.Wait()
	var evidence []consistency.Volume
	for _, set := range uploaded {
		evidence, hooks.Frozen = append(evidence, set.Evidence...), append(hooks.Frozen, set.Frozen...)
	}
	// A pod that started meanwhile may have written the volumes of several uploads.
	b.reportInconsistent(consistency.Check(evidence, hooks), readable)
	return saved, ctx.Err()
}

// source is a volume to upload, with its entry in the record.
type source struct {
	runner.Volume
	saved *backuprecord.Volume
}

func (b Backup) sourceOf(claim *corev1.PersistentVolumeClaim, use volume.Use, saved *backuprecord.Volume) source {
	if before, stopped := b.Stopped[client.ObjectKeyFromObject(claim)]; stopped && use.RunAs == nil {
		use.Node, use.RunAs, use.Scheduling = before.Node, before.RunAs, before.Scheduling
	}
	*saved = backuprecord.Volume{
		Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID, Node: use.Node, RunAs: ptr.Deref(use.RunAs, identity.RunAs{}), Scheduling: use.Scheduling,
	}
	return source{saved: saved, Volume: runner.Volume{
		Namespace: claim.Namespace, Name: claim.Name, Claim: claim, Source: b.Location.SourcePrefix() + "volumes/" + claim.Namespace + "/" + claim.Name,
		Writers: use.Writers, Node: use.Node, RunAs: saved.RunAs, Scheduling: use.Scheduling,
	}}
}

// upload saves volumes that are written together, and calls captured once.
func (b Backup) upload(ctx context.Context, set []source, previous map[types.UID]snapshot.Snapshot, hooks consistency.Hooks, freeze hook.Freeze, captured func()) runner.Uploaded {
	var (
		uploaded runner.Uploaded
		failure  error
		replaced = make([]error, len(set))
	)
	upload := runner.Upload{
		Owner: "backup/" + b.Order.Stored.ID, Meter: &b.Tracker.Meter, Hooks: hooks, AcceptInconsistent: b.Order.Accept.Has(lifeboatv1.GapNotCrashConsistent),
		Purpose: runner.Backup, Destinations: []runner.Destination{{Store: b.Location.Store.Name(), Previous: map[string]snapshot.Snapshot{}}},
		Freeze: freeze,
		Captured: func() {
			captured()
			for i, s := range set {
				replaced[i] = b.checkNotReplaced(ctx, s.Claim)
			}
		},
	}
	for _, s := range set {
		upload.Volumes = append(upload.Volumes, s.Volume)
		if last, known := previous[s.Claim.UID]; known {
			upload.Destinations[0].Previous[s.Source] = last
		}
	}
	upload.Run(ctx, b.Movers, func(_ string, result runner.Uploaded, err error) { uploaded, failure = result, err })
	for i, s := range set {
		data, whole := uploaded.Snapshots[s.Source]
		if whole && slices.ContainsFunc(uploaded.Evidence, s.readLive) {
			replaced[i] = cmp.Or(replaced[i], b.checkNotReplaced(ctx, s.Claim))
		}
		if !whole || replaced[i] != nil {
			b.lose(ctx, s, cmp.Or(replaced[i], uploaded.Failures[s.Source], failure))
			continue
		}
		s.saved.Data = &data
		b.Tracker.Meter.For(s.Source)(data.Size, data.Size)
		b.Tracker.Update(func(run *lifeboatv1.Run) { run.Progress.VolumesDone++ })
	}
	return uploaded
}

func (b Backup) reportInconsistent(faults []consistency.Fault, sources []source) {
	accepted := b.Order.Accept.Has(lifeboatv1.GapNotCrashConsistent)
	for _, fault := range faults {
		message, report := "the backup is not crash-consistent: "+fault.Message, b.Tracker.Fault
		if accepted {
			report = b.Tracker.Warn
		}
		report(message)
		for _, s := range sources {
			if slices.Contains(fault.Claims, client.ObjectKeyFromObject(s.Claim)) {
				s.saved.Inconsistency, s.saved.InconsistencyAccepted = progress.Clip(message), accepted
			}
		}
	}
}

// readLive holds for the evidence of this volume, if a mover found it by its name. That may have been after its snapshot was taken.
func (s source) readLive(evidence consistency.Volume) bool {
	return evidence.Claim == client.ObjectKeyFromObject(s.Claim) && evidence.Snapshot == ""
}

func (b Backup) lose(ctx context.Context, s source, cause error) {
	if ctx.Err() == nil {
		s.saved.Missing = progress.Clip(cause.Error())
		b.Tracker.Fault(fmt.Sprintf("the data of PVC %s/%s is not in the backup: %s", s.Namespace, s.Claim.Name, s.saved.Missing))
	}
}

// replacedCheck outlasts a restart of the API server.
var replacedCheck = wait.Backoff{Duration: time.Second, Factor: 1.5, Steps: 10}

// checkNotReplaced fails unless the claim's name, by which snapshots and movers find it, is known not to be another's now.
// No finalizer holds the claim, as one does in replication.
func (b Backup) checkNotReplaced(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	var now corev1.PersistentVolumeClaim
	err := retry.OnError(replacedCheck, func(error) bool { return ctx.Err() == nil }, func() error {
		return client.IgnoreNotFound(b.Live.Get(ctx, client.ObjectKeyFromObject(claim), &now))
	})
	switch {
	case err != nil:
		return fmt.Errorf("the API server did not confirm that it was this PVC that was read (%w): take a new backup", err)
	case now.UID != "" && now.UID != claim.UID:
		return errors.New("another PVC took its name during the backup: take a new backup")
	default:
		return nil
	}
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
