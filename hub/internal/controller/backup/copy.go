package backup

import (
	"cmp"
	"context"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
)

// acceptCopy binds a new copy to its original's data, and queues it. It reads no cache, since a failed validation is final.
func (r *reconciler) acceptCopy(ctx context.Context, backup *lifeboatv1.Backup, now time.Time) error {
	var faults validation.Faults
	original, err := faults.Original(ctx, r.live, backup, validation.Tenant(r.admins, backup.Namespace))
	if err != nil {
		return err
	}
	if original != nil {
		queued := backup.DeepCopy()
		queued.Status = lifeboatv1.BackupStatus{
			Run: lifeboatv1.Run{Phase: lifeboatv1.PhaseQueued}, Cluster: original.Status.Cluster, Namespaces: original.Status.Namespaces, Arrival: original.Status.Arrival,
			Copy: &lifeboatv1.CopyStatus{From: lifeboatv1.CopySource{Bucket: original.Spec.Bucket, Stored: *original.Status.Stored}, Taken: original.Taken()},
		}
		_, fault, err := r.checkCopy(ctx, r.live, queued)
		if err != nil || fault == "" {
			backup.Status = queued.Status
			return err
		}
		faults.Add("spec.bucket", "%s", fault)
	}
	agenttask.End(&backup.Status.Run, lifeboatv1.PhaseFailedValidation, faults.String(), now)
	return nil
}

// checkCopy returns the cluster that is to make a copy, or why none can.
func (r *reconciler) checkCopy(ctx context.Context, hub client.Reader, backup *lifeboatv1.Backup) (cluster, fault string, err error) {
	cluster, fault, err = validation.Copy{
		From: backup.Status.Copy.From.Bucket, To: backup.Spec.Bucket, Origin: backup.Status.Cluster, Tenant: validation.Tenant(r.admins, backup.Namespace),
	}.Check(ctx, hub)
	if cluster == "" && fault == "" {
		fault = "the original does not say where it came from: import it with spec.cluster"
	}
	return cluster, fault, err
}

// startCopy begins a queued copy's next try once that is due. A copy is tried for as long as its original is there.
func (r *reconciler) startCopy(ctx context.Context, backup *lifeboatv1.Backup, now time.Time) (requeueAfter time.Duration, _ error) {
	status, state := &backup.Status, backup.Status.Copy
	if backup.Spec.Cancel {
		agenttask.End(&status.Run, lifeboatv1.PhaseCancelled, "Cancelled before it was copied", now)
		return 0, nil
	}
	if state.RetryTime != nil && now.Before(state.RetryTime.Time) {
		return state.RetryTime.Sub(now), nil
	}
	if state.Failures > 0 {
		var original lifeboatv1.Backup
		if err := r.hub.Get(ctx, client.ObjectKey{Namespace: backup.Namespace, Name: backup.Spec.CopyOf.Name}, &original); client.IgnoreNotFound(err) != nil {
			return 0, err
		}
		if stored := original.Status.Stored; stored == nil || *stored != state.From.Stored || original.DeletionTimestamp != nil {
			agenttask.End(&status.Run, lifeboatv1.PhaseFailed, "Its original was deleted before a try succeeded. The last one failed: "+state.LastFailure, now)
			return 0, nil
		}
	}
	cluster, fault, err := r.checkCopy(ctx, r.hub, backup)
	switch {
	case err != nil:
		return 0, err
	case fault != "":
		state.Cluster = ""
		retryCopy(status, fault, now)
		return 0, nil
	}
	status.Run, status.WaitingFor = lifeboatv1.Run{Phase: lifeboatv1.PhaseReadyToStart}, ""
	status.Stored = &lifeboatv1.StoredBackup{Namespace: backup.Namespace, ID: string(backup.UID)}
	status.Task = agenttask.Reference(cluster, "copy", backup, strconv.Itoa(int(state.Failures)))
	state.Cluster, state.RetryTime = cluster, nil
	return 0, nil
}

// followCopy drives one try.
func (r *reconciler) followCopy(ctx context.Context, backup *lifeboatv1.Backup, now time.Time) error {
	status := &backup.Status
	if disowned(backup, now) {
		return nil
	}
	cancel := backup.Spec.Cancel || backup.DeletionTimestamp != nil
	report, err := r.tasks.Drive(ctx, backup, agenttask.Order{Ref: status.Task, Started: status.Phase == lifeboatv1.PhaseInProgress, Spec: lifeboatv1.AgentTaskSpec{
		Bucket: backup.Spec.Bucket, Cancel: cancel,
		Copy: &lifeboatv1.CopyOrder{From: status.Copy.From, Stored: *status.Stored, Name: backup.Name, Tenant: !r.admins.IsAdmin(backup.Namespace)},
	}})
	if err == nil {
		applyCopyReport(status, report, cancel, now)
		showStopping(backup, report)
	}
	return err
}

func applyCopyReport(status *lifeboatv1.BackupStatus, report agenttask.Report, cancel bool, now time.Time) {
	switch phase := report.Status.Phase; {
	case phase.Restorable():
		status.Copy.Failures, status.Copy.LastFailure = 0, ""
		agenttask.ApplyReport(&status.Run, report, now)
	case phase.Final() && !cancel:
		retryCopy(status, cmp.Or(report.Status.Message, string(phase)), now)
	case report.Refused && phase == "" && !cancel:
		retryCopy(status, report.Waiting+": upgrade its agent and CRDs", now)
	default:
		agenttask.ApplyReport(&status.Run, report, now)
	}
}

// retryCopy puts a copy back to Queued. It keeps its place in the bucket, so the next try uploads only what is still missing.
func retryCopy(status *lifeboatv1.BackupStatus, cause string, now time.Time) {
	state := status.Copy
	state.RetryTime = new(metav1.NewTime(now.Add(agenttask.RetryPause(state.Failures))))
	state.Failures, state.LastFailure = state.Failures+1, cause
	status.Task, status.WaitingFor = nil, "Waiting to try again, after a failure: "+cause
	status.Run = lifeboatv1.Run{Phase: lifeboatv1.PhaseQueued, Message: status.WaitingFor}
}

// readsOriginal holds while a copy's original must keep its data. One that keeps failing does not hold up a deletion between its tries.
func readsOriginal(backup *lifeboatv1.Backup) bool {
	status := &backup.Status
	return backup.Spec.CopyOf != nil && status.Copy != nil && (status.Phase.Admitted() || (!status.Phase.Final() && status.Copy.Failures == 0 && backup.DeletionTimestamp == nil))
}

// activeCopy returns a copy that reads the backup's data, or is about to.
func activeCopy(backup *lifeboatv1.Backup, f *fleet.Fleet) *lifeboatv1.Backup {
	for i := range f.Backups {
		other := &f.Backups[i]
		if readsOriginal(other) && other.Namespace == backup.Namespace && other.Spec.CopyOf.Name == backup.Name && other.Status.Copy.From.Stored == *backup.Status.Stored {
			return other
		}
	}
	return nil
}
