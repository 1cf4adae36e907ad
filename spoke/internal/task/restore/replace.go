package restore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/backup"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task/progress"
)

// A PVC's data is replaced without ever writing to its volume:
//
//  1. The backup's data goes into a new volume, while the workloads run.
//  2. The workloads are stopped, and the present data is backed up.
//  3. One write to the task's status commits the replacement of all PVCs.
//  4. Each PVC is created again on its new volume, and the workloads start.
//
// So whatever happens, all PVCs end with their old data or all with the new.

// stopTimeout is how long pods may take to stop.
const stopTimeout = 10 * time.Minute

// stage fills a new volume that is like the PVC's present one.
func (f *volumeRestorer) stage(ctx context.Context, r *replacement) error {
	source := *r.saved
	source.Node, source.RunAs, source.Scheduling = "", *r.use.RunAs, r.use.Scheduling
	// The workload must reach it together with its other volumes.
	if affinity := r.pv.Spec.NodeAffinity; affinity != nil {
		source.Scheduling = source.Scheduling.Require(affinity.Required)
	}
	like := r.claim.DeepCopy()
	if capacity := like.Status.Capacity.Storage(); capacity.Cmp(*like.Spec.Resources.Requests.Storage()) > 0 {
		like.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *capacity}
	}
	temporary := f.temporary(like, source.Data.Size)
	temporary.Spec.VolumeAttributesClassName = like.Spec.VolumeAttributesClassName
	storage, err := pvc.Read(ctx, f.Live)
	if err != nil {
		return err
	}
	choice, err := storage.Choose(pvc.Request{Blank: temporary, For: like.Name, Exact: true})
	if err != nil {
		return fmt.Errorf("the backup's data needs a second volume of its class: %w", err)
	}
	warnings, err := f.fill(ctx, like.Name, choice, &source, &storagev1.StorageClass{})
	if err != nil {
		return err
	}
	if len(warnings) > 0 {
		text := fmt.Sprintf("the mover of PVC %s %s", client.ObjectKeyFromObject(like), strings.Join(warnings, "; "))
		if !f.accept.Has(lifeboatv1.GapOwnersChanged) {
			return fmt.Errorf("%s; to run movers as root, annotate the namespace with %s=true and restore again", text, identity.PrivilegedAnnotation)
		}
		f.Tracker.Warn(text)
	}
	r.staged = choice.Claim
	return nil
}

// replaceStaged gives the PVCs their staged volumes, unless any PVC of the restore has failed. It corrects the outcomes if it doesn't.
func (f *volumeRestorer) replaceStaged(ctx context.Context, outcomes []resources.Outcome) {
	if len(f.replacements) == 0 {
		return
	}
	if f.failure == nil {
		f.failure = f.commit(ctx)
	}
	if !f.Replacer.State.Committed {
		f.failure = fmt.Errorf("no PVC's data was replaced: %w", f.failure)
	}
	if f.failure = errors.Join(f.failure, f.Replacer.Settle(false)); f.failure == nil {
		f.noteRetained()
		return
	}
	for i := range outcomes {
		if outcomes[i].Verdict == lifeboatv1.VerdictUpdated {
			outcomes[i] = resources.Outcome{Verdict: lifeboatv1.VerdictFailed, Reason: "the replacement failed: see the Restore's message"}
		}
	}
}

func (f *volumeRestorer) noteRetained() {
	for key, r := range f.replacements {
		if r.pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain {
			f.Tracker.Warn(fmt.Sprintf("PersistentVolume %s is retained with the former data of PVC %s: delete it when you no longer want that", r.pv.Name, key))
		}
	}
}

// commit takes the replacement up to the write after which it can't be taken back.
func (f *volumeRestorer) commit(ctx context.Context) error {
	var state lifeboatv1.Replacement
	keys := slices.SortedFunc(maps.Keys(f.replacements), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
	for _, key := range keys {
		if f.replacements[key].staged == nil {
			return fmt.Errorf("PVC %s failed: see status.result.items", key)
		}
		state.Claims = append(state.Claims, lifeboatv1.ClaimReference(key))
	}
	// Staging may have taken hours.
	if err := f.recheck(ctx, keys); err != nil {
		return err
	}
	if err := f.Replacer.store(state); err != nil {
		return err
	}
	f.Tracker.Step("stopping the workloads that mount the PVCs")
	stopping, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	err := f.Replacer.Stopper.Suspend(stopping, usersOf(f.Task, state.Claims), func(pods []string) {
		f.Tracker.Step("waiting for pod " + strings.Join(pods, ", ") + " to stop")
	})
	if err != nil {
		return fmt.Errorf("stopping the workloads: %w", err)
	}
	undo, err := f.saveUndo(ctx)
	state.Undo = &undo
	if err := cmp.Or(f.Replacer.store(state), err); err != nil {
		return err
	}
	if err := f.recheck(ctx, keys); err != nil {
		return err
	}
	for _, key := range keys {
		r := f.replacements[key]
		successor := volume.Successor(r.claim)
		f.markRestored(successor, r.saved)
		if _, err := f.announce(ctx, f.Task, r.staged, handover{FormatVersion: replacingFormat, Claim: successor, Replaces: r.claim.UID}); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	state.Committed = true
	return f.Replacer.store(state)
}

func (f *volumeRestorer) recheck(ctx context.Context, keys []types.NamespacedName) error {
	for _, key := range keys {
		if err := f.checkReplaceable(ctx, f.replacements[key]); err != nil {
			return fmt.Errorf("PVC %s: %w", key, err)
		}
	}
	return nil
}

// saveUndo backs up the stopped PVCs. It describes the backup even if that fails, so that what it wrote can be deleted.
func (f *volumeRestorer) saveUndo(ctx context.Context) (lifeboatv1.CatalogEntry, error) {
	undo := *f.Order.Undo
	if attempt := f.Replacer.Attempt; attempt > 1 {
		// The workloads have run since an earlier attempt's backup.
		undo.Stored.ID, undo.Name = fmt.Sprintf("%s-%d", undo.Stored.ID, attempt), fmt.Sprintf("%s-%d", undo.Name, attempt)
	}
	f.Tracker.Step("saving the present data as backup " + undo.Name)
	stopped := map[types.NamespacedName]volume.Use{}
	for key, r := range f.replacements {
		stopped[key] = r.use
	}
	namespaces := usersOf(f.Task, f.Replacer.State.Claims).Namespaces
	saving := backup.Backup{
		Cluster: f.Replacer.Backups, Stopped: stopped, Tracker: progress.New(new(metav1.Now())),
		Location: backuprecord.Location{Store: f.Location.Store, Stored: undo.Stored},
		Ledger:   func(context.Context, []lifeboatv1.OwedHook) error { return nil }, // It runs no hooks.
		Order:    lifeboatv1.BackupOrder{Stored: undo.Stored, Name: undo.Name, Cluster: undo.Cluster, Namespaces: namespaces, Tenant: f.Order.Tenant != ""},
	}
	saving.Order.Filter = lifeboatv1.Filter{IncludedNamespaces: namespaces, IncludedKinds: []string{"PersistentVolumeClaim"}, IncludeClusterResources: new(false)}
	if f.accept.Has(lifeboatv1.GapOwnersChanged) {
		saving.Order.Accept = lifeboatv1.Gaps{lifeboatv1.GapOwnersChanged}
	}
	entry := lifeboatv1.CatalogEntry{Stored: undo.Stored, Name: undo.Name, Cluster: undo.Cluster, Namespaces: namespaces}
	record, err := saving.Take(ctx)
	if err != nil {
		entry.Run = saving.Tracker.Ended(err)
	} else {
		entry, err = record.CatalogEntry, f.checkUndo(record)
	}
	if err != nil {
		return entry, fmt.Errorf("the present data could not be saved first: %w", err)
	}
	return entry, nil
}

func (f *volumeRestorer) checkUndo(record *backuprecord.Record) error {
	if record.Run.Phase != lifeboatv1.PhaseCompleted {
		return errors.New(record.Run.Message)
	}
	for key, r := range f.replacements {
		if !slices.ContainsFunc(record.Volumes, func(v backuprecord.Volume) bool { return v.UID == r.claim.UID && v.Data != nil }) {
			return fmt.Errorf("the backup leaves out PVC %s: label it %s=false", key, lifeboatv1.LabelExclude)
		}
	}
	return nil
}
