package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/queue"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// accept validates a new backup, and queues it or shows what it imports.
func (r *reconciler) accept(ctx context.Context, backup *lifeboatv1.Backup, now time.Time) error {
	tenant := validation.Tenant(r.admins, backup.Namespace)
	missing, err := validation.References(ctx, r.hub, backup, tenant)
	if len(missing) > 0 {
		// The cache may not show a new object yet, and a failed validation is final.
		missing, err = validation.References(ctx, r.live, backup, tenant)
	}
	if err != nil {
		return err
	}
	faults := slices.Concat(validation.Backup("spec", backup.Spec, tenant), missing, copied(backup))
	if backup.Spec.Imported == nil && backup.Spec.CopyOf == nil {
		faults = append(faults, validation.Narrowed(r.admins, backup.Namespace, "spec.includedNamespaces", backup.Spec.IncludedNamespaces)...)
	}
	switch {
	case len(faults) > 0:
		agenttask.End(&backup.Status.Run, lifeboatv1.PhaseFailedValidation, faults.String(), now)
	case backup.Spec.CopyOf != nil:
		return r.acceptCopy(ctx, backup, now)
	case backup.Spec.Imported != nil:
		backup.Status = imported(backup, now)
	default:
		backup.Status = lifeboatv1.BackupStatus{Run: lifeboatv1.Run{Phase: lifeboatv1.PhaseQueued}, Cluster: backup.Spec.Cluster, Arrival: queue.Arrival(backup)}
	}
	return nil
}

// copied refuses the YAML of an earlier Backup. Running it would put today's data under that backup's name.
func copied(backup *lifeboatv1.Backup) (faults validation.Faults) {
	if id := backup.Annotations[lifeboatv1.AnnotationBackupID]; id != "" && id != string(backup.UID) && backup.Spec.Imported == nil {
		faults.Add("metadata.annotations["+lifeboatv1.AnnotationBackupID+"]",
			"this is a copy of an earlier Backup: create it with spec.imported {namespace: %s, id: %s} to refer to that one's data, or without the annotation to take a new backup",
			backup.Namespace, id)
	}
	return faults
}

// imported is the status of a backup that the bucket holds already.
func imported(backup *lifeboatv1.Backup, now time.Time) lifeboatv1.BackupStatus {
	status := lifeboatv1.BackupStatus{Cluster: backup.Spec.Cluster, Stored: backup.Spec.Imported}
	var entry lifeboatv1.CatalogEntry
	if json.Unmarshal([]byte(backup.Annotations[lifeboatv1.AnnotationCatalogEntry]), &entry) != nil || entry.Stored != *status.Stored || !entry.Run.Phase.Final() {
		entry = lifeboatv1.CatalogEntry{Run: lifeboatv1.Run{
			Phase: lifeboatv1.PhaseCompleted, Warnings: []string{"Imported by hand, so its record is unchecked: a restore with dryRun reads it"},
		}}
	}
	agenttask.ApplyReport(&status.Run, agenttask.Report{Status: lifeboatv1.AgentTaskStatus{Run: entry.Run}}, now)
	status.Namespaces = entry.Namespaces
	return status
}

// wait ends a queued backup that is cancelled, or has lost what it would back up.
func (r *reconciler) wait(ctx context.Context, backup *lifeboatv1.Backup, now time.Time) error {
	run := &backup.Status.Run
	if backup.Spec.Cancel {
		agenttask.End(run, lifeboatv1.PhaseCancelled, "Cancelled before it started", now)
		return nil
	}
	if ref := backup.Spec.DRPCRef; ref != nil {
		// Its cluster may be lost and the application yet come up on another.
		key := client.ObjectKey{Namespace: backup.Namespace, Name: ref.Name}
		err := r.hub.Get(ctx, key, &ramendrv1.DRPlacementControl{})
		if apierrors.IsNotFound(err) {
			err = r.live.Get(ctx, key, &ramendrv1.DRPlacementControl{})
		}
		if apierrors.IsNotFound(err) {
			agenttask.End(run, lifeboatv1.PhaseFailed, "DRPlacementControl "+ref.Name+" was deleted while the backup waited", now)
		}
		return client.IgnoreNotFound(err)
	}
	site, err := r.tasks.Site(ctx, backup.Spec.Cluster)
	if site.Gone != "" {
		agenttask.End(run, lifeboatv1.PhaseFailed, site.Gone, now)
	}
	return err
}

// follow drives the task of a backup that has been admitted.
func (r *reconciler) follow(ctx context.Context, backup *lifeboatv1.Backup, now time.Time) error {
	status := &backup.Status
	if disowned(backup, now) {
		return nil
	}
	report, err := r.tasks.Drive(ctx, backup, agenttask.Order{Ref: status.Task, Started: status.Phase == lifeboatv1.PhaseInProgress, Spec: lifeboatv1.AgentTaskSpec{
		Bucket: backup.Spec.Bucket,
		Cancel: backup.Spec.Cancel || backup.DeletionTimestamp != nil,
		Backup: &lifeboatv1.BackupOrder{
			Stored: *status.Stored, Name: backup.Name, Cluster: status.Cluster, Schedule: backup.Labels[lifeboatv1.LabelSchedule],
			Namespaces: status.Namespaces, Tenant: !r.admins.IsAdmin(backup.Namespace), Contents: backup.Spec.Contents,
		},
	}})
	if err != nil {
		return err
	}
	agenttask.ApplyReport(&status.Run, report, now)
	if report.Untouched {
		status.Stored = nil
	}
	showStopping(backup, report)
	return nil
}

// disowned ends an admitted backup whose status is not its own.
func disowned(backup *lifeboatv1.Backup, now time.Time) bool {
	status := &backup.Status
	if status.Task != nil && backup.Spec.Imported == nil && ownsData(backup) {
		return false
	}
	status.Stored = nil
	agenttask.End(&status.Run, lifeboatv1.PhaseFailed, "Its status was copied from another Backup, which had not ended: create a new one", now)
	return true
}

func showStopping(backup *lifeboatv1.Backup, report agenttask.Report) {
	if backup.DeletionTimestamp != nil {
		conditions.False("Stopping", "%s. To let go without waiting, remove the finalizer %s",
			cmp.Or(report.Waiting, "Waiting for the backup to stop"), lifeboatv1.BackupFinalizer).Set(&backup.Status.Conditions, lifeboatv1.ConditionCleaned, backup.Generation)
	}
}
