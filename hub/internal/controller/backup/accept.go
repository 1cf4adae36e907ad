package backup

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/queue"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
)

// accept validates a new backup, and queues it or shows what it imports.
func (r *reconciler) accept(ctx context.Context, backup *lifeboatv1.Backup, now time.Time) error {
	missing, err := validation.References(ctx, r.hub, backup)
	if len(missing) > 0 {
		// The cache may not show a new object yet, and a failed validation is final.
		missing, err = validation.References(ctx, r.live, backup)
	}
	if err != nil {
		return err
	}
	faults := slices.Concat(validation.Backup("spec", backup.Spec, validation.Tenant(r.admins, backup.Namespace)), missing, copied(backup))
	switch {
	case len(faults) > 0:
		agenttask.End(&backup.Status.Run, lifeboatv1.PhaseFailedValidation, faults.String(), now)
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
