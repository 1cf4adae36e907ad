package restore

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/wait"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/filesync"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/runner"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
)

const (
	parallelRestores = 16
	// serviceAccountTimeout is how long a new namespace may lack the service account that movers run as.
	serviceAccountTimeout = 30 * time.Second
)

// volumeRestorer restores the PVCs of one restore.
type volumeRestorer struct {
	Restore
	saved map[types.NamespacedName]*backuprecord.Volume
	// accept has the gaps that the backup's owner has accepted.
	accept lifeboatv1.Gaps
	// nodeGroups has a *nodeGroup for each formerNode.
	nodeGroups sync.Map
	// storage is the cluster's, less the free PVs that other PVCs have taken. choosing guards it.
	storage  *pvc.Storage
	choosing sync.Mutex
	// replacements are the PVCs that exist and are to get the backup's data, by their names in this cluster.
	replacements map[types.NamespacedName]*replacement
	// failure is the error of the first PVC that failed.
	failure error
}

func (f *volumeRestorer) restoreClaims(ctx context.Context, claims []resources.Claim) []resources.Outcome {
	f.Tracker.Update(func(run *lifeboatv1.Run) {
		run.Progress.Step, run.Progress.VolumesTotal = "restoring volumes", int32(len(claims))
	})
	outcomes := make([]resources.Outcome, len(claims))
	var restores errgroup.Group
	restores.SetLimit(parallelRestores)
	for i, claim := range claims {
		restores.Go(func() (err error) {
			if outcomes[i], err = f.restoreClaim(ctx, claim); err != nil {
				outcomes[i] = resources.Outcome{Verdict: lifeboatv1.VerdictFailed, Reason: err.Error()}
				return fmt.Errorf("PVC %s was not restored, so no workload was started: %w", client.ObjectKeyFromObject(claim.PVC), err)
			}
			f.Tracker.Update(func(run *lifeboatv1.Run) { run.Progress.VolumesDone++ })
			return nil
		})
	}
	f.failure = restores.Wait()
	f.replaceStaged(ctx, outcomes)
	return outcomes
}

func (f *volumeRestorer) restoreClaim(ctx context.Context, claim resources.Claim) (resources.Outcome, error) {
	if !f.reaches(claim.PVC.Namespace) {
		return resources.Outcome{}, f.outside(claim.PVC.Namespace)
	}
	if key := client.ObjectKeyFromObject(claim.PVC); f.Replacer.replaced(key) {
		return resources.Outcome{Verdict: lifeboatv1.VerdictUpdated}, nil
	} else if planned := f.replacements[key]; planned != nil {
		return resources.Outcome{Verdict: lifeboatv1.VerdictUpdated}, f.stage(ctx, planned)
	}
	saved, made := f.saved[claim.Source], claim.PVC.DeepCopy()
	do, err := decide(saved, claim.Existing, f.Task)
	switch do {
	case skipData:
		f.noteSkippedData(claim.Existing)
		return resources.Outcome{Verdict: lifeboatv1.VerdictSkipped, Reason: "it exists, and its data was not restored"}, nil
	case skipBlank:
		return resources.Outcome{Verdict: lifeboatv1.VerdictSkipped, Reason: "it exists"}, nil
	case createBlank:
		err = f.createBlank(ctx, made)
	case restoredBefore:
		made = claim.Existing
	case restoreData:
		err = f.restoreData(ctx, made, saved)
	}
	if err == nil {
		f.checkOwners(made)
	}
	return resources.Outcome{Verdict: lifeboatv1.VerdictCreated}, err
}

// checkOwners reports what the mover that restored the PVC could not set.
func (f *volumeRestorer) checkOwners(claim *corev1.PersistentVolumeClaim) {
	warnings := claim.Annotations[warningsAnnotation]
	if warnings == "" {
		return
	}
	text := fmt.Sprintf("PVC %s has its data, but its mover %s", client.ObjectKeyFromObject(claim), warnings)
	if f.accept.Has(lifeboatv1.GapOwnersChanged) {
		f.Tracker.Warn(text)
		return
	}
	f.Tracker.Fault(fmt.Sprintf("%s; to run movers as root, annotate the namespace with %s=true, delete the PVC and restore again; or add %s to the accept of later Backups",
		text, identity.PrivilegedAnnotation, lifeboatv1.GapOwnersChanged))
}

func (f *volumeRestorer) noteSkippedData(claim *corev1.PersistentVolumeClaim) {
	f.Tracker.Fault(fmt.Sprintf("PVC %s exists, so its data was not restored: to get the backup's, set replaceData, delete it first or restore into another namespace; "+
		"to restore only objects, add PersistentVolumeClaim to excludedKinds", client.ObjectKeyFromObject(claim)))
}

// checkDryRun makes a dry run fail for the PVCs that a real restore would refuse.
func (f *volumeRestorer) checkDryRun(ctx context.Context) func(*unstructured.Unstructured) error {
	byTarget := map[types.NamespacedName]*backuprecord.Volume{}
	for source, saved := range f.saved {
		byTarget[types.NamespacedName{Namespace: f.mapped(source.Namespace), Name: source.Name}] = saved
	}
	return func(object *unstructured.Unstructured) error {
		key := client.ObjectKeyFromObject(object)
		if object.GetAPIVersion() != "v1" || object.GetKind() != "PersistentVolumeClaim" || !f.reaches(key.Namespace) || f.replacements[key] != nil {
			return nil
		}
		existing, err := f.claim(ctx, key)
		if err != nil {
			return err
		}
		do, err := decide(byTarget[key], existing, f.Task)
		if do == skipData {
			f.noteSkippedData(existing)
		}
		return err
	}
}

// restoreData writes the data under a temporary name, so that no pod can start on part of it.
func (f *volumeRestorer) restoreData(ctx context.Context, claim *corev1.PersistentVolumeClaim, saved *backuprecord.Volume) error {
	choice, class, err := f.choose(ctx, claim, f.temporary(claim, saved.Data.Size), saved.Origin)
	if err != nil {
		return err
	}
	if choice.Volume == nil {
		if err := f.steer(ctx, choice.Claim, saved, class); err != nil {
			return err
		}
	}
	warnings, err := f.fill(ctx, claim.Name, choice, saved, class)
	if err != nil {
		return err
	}
	if f.markRestored(claim, saved); len(warnings) > 0 {
		claim.Annotations[warningsAnnotation] = strings.Join(warnings, "; ")
	}
	return f.handOver(ctx, f.Task, choice.Claim, claim)
}

func (f *volumeRestorer) markRestored(claim *corev1.PersistentVolumeClaim, saved *backuprecord.Volume) {
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, restoredFromAnnotation, saved.Data.Source)
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, restoredByAnnotation, string(f.Task))
	delete(claim.Annotations, warningsAnnotation)
}

// fill creates the temporary PVC that was chosen for the PVC of that name, and writes the data. It returns what the mover could not set.
func (f *volumeRestorer) fill(ctx context.Context, name string, choice pvc.Choice, saved *backuprecord.Volume, class *storagev1.StorageClass) (warnings []string, err error) {
	if err := choice.Create(ctx, f.Client); err != nil {
		return nil, err
	}
	temporary := choice.Claim
	// Wait for the service account. If it never comes, the mover's failure says so.
	_ = wait.PollUntilContextTimeout(ctx, pollInterval, serviceAccountTimeout, true, func(ctx context.Context) (bool, error) {
		return !apierrors.IsNotFound(f.Live.Get(ctx, client.ObjectKey{Namespace: temporary.Namespace, Name: "default"}, &corev1.ServiceAccount{})), nil
	})
	report := f.Tracker.Meter.For(saved.Data.Source)
	job := runner.Job{
		Owner: "restore/" + string(f.Task), Namespace: temporary.Namespace, Claim: client.ObjectKeyFromObject(temporary), Volume: name,
		RunAs: saved.RunAs, Scheduling: saved.Scheduling, Purpose: runner.Restore, Progress: report,
	}
	var applied filesync.RestoreResult
	err = f.place(saved, class, func(node string) (chosen string, err error) {
		job.Node = node
		if applied, err = f.Movers.Restore(ctx, job, f.Location.Store.Name(), saved.Namespace, *saved.Data, nil); err == nil {
			err = f.Live.Get(ctx, client.ObjectKeyFromObject(temporary), temporary)
		}
		return temporary.Annotations[storagehelpers.AnnSelectedNode], err
	})
	switch {
	case errors.Is(err, runner.ErrNotEmpty):
		return nil, errors.Join(err, f.freeVolume(ctx, temporary, choice))
	case errors.Is(err, runner.ErrVolumeFull) && f.replacements[types.NamespacedName{Namespace: temporary.Namespace, Name: name}] != nil:
		return nil, fmt.Errorf("%w, by expanding PVC %s and restoring again", err, name)
	case errors.Is(err, runner.ErrVolumeFull):
		// The PVC that the error names is temporary, and is about to be deleted.
		return nil, fmt.Errorf("%w, by restoring again with a larger request for PVC %s in spec.patches", err, name)
	case err != nil:
		return nil, err
	}
	report(saved.Data.Size, saved.Data.Size)
	return applied.Warnings, nil
}

func (f *volumeRestorer) temporary(claim *corev1.PersistentVolumeClaim, size int64) *corev1.PersistentVolumeClaim {
	temporary := &corev1.PersistentVolumeClaim{Spec: pvc.BlankLike(claim.DeepCopy(), pvc.Class(claim)), ObjectMeta: metav1.ObjectMeta{
		Namespace: claim.Namespace, Name: names.Derive(validation.DNS1123LabelMaxLength-6, "lifeboat-restore", claim.Name) + "-" + rand.String(5),
		// The mover's label keeps it out of recovery points and backups.
		Labels: map[string]string{taskLabel: string(f.Task), moverlabels.OwnerLabel: "restore"},
	}}
	pvc.MakeRoom(temporary, size)
	return temporary
}
