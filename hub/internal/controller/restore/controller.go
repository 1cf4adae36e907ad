// Package restore validates each Restore and follows its task. The task of one that is deleted is deleted, which
// stops it. Only one that replaces data has a finalizer, since its last report names the backup of that data.
package restore

import (
	"cmp"
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=restores;restores/status,verbs=patch

type reconciler struct {
	hub       client.Client
	live      client.Reader
	admins    tenancy.Admins
	signer    *requester.Signer
	tasks     agenttask.Dispatcher
	announcer agenttask.Announcer
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, admins tenancy.Admins, keys *secrets.Keyring, signer *requester.Signer) error {
	r := &reconciler{hub: mgr.GetClient(), live: mgr.GetAPIReader(), admins: admins, signer: signer, tasks: agenttask.NewDispatcher(mgr).WithLogs(keys), announcer: agenttask.NewAnnouncer(mgr, "restore")}
	unsettled := fleet.EnqueueMatching(r.hub, &lifeboatv1.RestoreList{}, func(restore *lifeboatv1.Restore, _ client.Object) bool { return !restore.Status.Phase.Final() })
	naming := fleet.EnqueueMatching(r.hub, &lifeboatv1.RestoreList{}, func(restore *lifeboatv1.Restore, backup client.Object) bool {
		return restore.BackupKey() == client.ObjectKeyFromObject(backup)
	}, fleet.AllNamespaces)
	return agenttask.Watch(controller.New(mgr, "restore"), agenttask.KindRestore, unsettled).
		For(&lifeboatv1.Restore{}).
		Watches(&lifeboatv1.Backup{}, naming).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile))
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.Restore) (time.Duration, error) {
	if stored.Status.Phase.Final() {
		return 0, client.IgnoreNotFound(fleet.SetFinalizer(ctx, r.hub, stored.DeepCopy(), finalizer, false))
	}
	restore, step := stored.DeepCopy(), r.accept
	if addMetadata(restore) {
		return 0, client.IgnoreNotFound(r.hub.Patch(ctx, restore, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})))
	}
	status := &restore.Status
	if status.Phase == "" {
		status.RequestedBy = r.signer.Of(restore, requester.Object)
	}
	if status.Phase.Admitted() {
		step = r.follow
	}
	if err := step(ctx, restore, time.Now()); err != nil {
		return 0, err
	}
	if status.Phase.Final() {
		status.Task = nil
	}
	agenttask.Conditions(&status.Conditions, status.Run, false, restore.Generation)
	if err := agenttask.Store(ctx, r.hub, stored, restore); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	r.announcer.Announce(restore, status.Cluster, stored.Status.Run, status.Run)
	return 0, nil
}

// idAnnotation holds the restore's UID. It detects a re-applied copy of an earlier Restore, which would put old data over new.
const idAnnotation = "lifeboat.io/restore-id"

// finalizer keeps a Restore that replaces data until it has ended: by the agent's report, or since its cluster is gone or declared lost.
const finalizer = "lifeboat.io/restore-protection"

// addMetadata gives a Restore that has not ended what it must have before its task is sent, and reports whether it lacked any.
func addMetadata(restore *lifeboatv1.Restore) (changed bool) {
	if restore.Spec.ReplaceData && !restore.Spec.DryRun && restore.DeletionTimestamp == nil {
		changed = controllerutil.AddFinalizer(restore, finalizer)
	}
	if !metav1.HasAnnotation(restore.ObjectMeta, idAnnotation) && !restore.Status.Phase.Admitted() {
		metav1.SetMetaDataAnnotation(&restore.ObjectMeta, idAnnotation, string(restore.UID))
		return true
	}
	return changed
}

// accept validates a restore, and binds it to its backup's data and to a cluster. It reads no cache, since a failed validation
// is final.
func (r *reconciler) accept(ctx context.Context, restore *lifeboatv1.Restore, now time.Time) error {
	status, tenant := &restore.Status, validation.Tenant(r.admins, restore.Namespace)
	faults := validation.Restore(restore.Spec, tenant)
	if id := restore.Annotations[idAnnotation]; id != string(restore.UID) {
		faults.Add("metadata.annotations["+idAnnotation+"]", "this is a copy of an earlier Restore: create it without the annotation to restore again")
	}
	backup, err := r.source(ctx, restore, &faults)
	if err != nil {
		return err
	}
	if backup != nil && restore.Spec.ReplaceData {
		if err := faults.UndoBucket(ctx, r.live, backup.Spec.Bucket); err != nil {
			return err
		}
	}
	cluster, ended := restore.Spec.Cluster, backup != nil && backup.Status.Phase.Final()
	if ended {
		if cluster = cmp.Or(cluster, backup.Status.Cluster); cluster == "" && backup.Status.Phase.Restorable() {
			faults.Add("spec.cluster", "the backup does not say where it came from: name a cluster")
		}
	}
	if cluster != "" {
		if err := faults.Cluster(ctx, r.live, cluster); err != nil {
			return err
		}
	}
	switch {
	case restore.Spec.BackupName == "" && validation.FromPlatform(r.admins, restore):
		// It only asks which backups there are, which must not raise the alert for a failed restore.
		agenttask.End(&status.Run, lifeboatv1.PhaseCancelled, faults.String(), now)
	case len(faults) > 0:
		agenttask.End(&status.Run, lifeboatv1.PhaseFailedValidation, faults.String(), now)
	case restore.Spec.Cancel || restore.DeletionTimestamp != nil:
		agenttask.End(&status.Run, lifeboatv1.PhaseCancelled, "Cancelled before it started", now)
	case !ended:
		status.Phase, status.Message = lifeboatv1.PhaseQueued, "Waiting for Backup "+backup.Name+" to end"
	default:
		status.Run = lifeboatv1.Run{Phase: lifeboatv1.PhaseReadyToStart}
		status.Cluster, status.Bucket, status.Stored, status.Task = cluster, backup.Spec.Bucket, backup.Status.Stored, agenttask.Reference(cluster, "restore", restore)
	}
	return nil
}

// source reads the Backup to restore, and adds what is wrong with it. It is nil if the Restore can't know of it.
func (r *reconciler) source(ctx context.Context, restore *lifeboatv1.Restore, faults *validation.Faults) (*lifeboatv1.Backup, error) {
	if validation.FromPlatform(r.admins, restore) {
		return faults.PlatformBackupOf(ctx, r.live, r.hub, r.admins, restore)
	}
	backup, err := faults.BackupOf(ctx, r.live, restore)
	if backup != nil && backup.Status.Phase.Final() {
		*faults = append(*faults, validation.Source(backup, validation.Tenant(r.admins, restore.Namespace))...)
	}
	return backup, err
}

func (r *reconciler) follow(ctx context.Context, restore *lifeboatv1.Restore, now time.Time) error {
	status := &restore.Status
	if status.Stored == nil || status.Task == nil || *status.Task != *agenttask.Reference(status.Cluster, "restore", restore) {
		agenttask.End(&status.Run, lifeboatv1.PhaseFailed, "Its status was copied from another Restore, which had not ended: create a new one", now)
		return nil
	}
	report, err := r.tasks.Drive(ctx, restore, agenttask.Order{Ref: status.Task, Started: status.Phase == lifeboatv1.PhaseInProgress, Spec: lifeboatv1.AgentTaskSpec{
		Bucket: status.Bucket,
		Cancel: restore.Spec.Cancel || restore.DeletionTimestamp != nil,
		Restore: &lifeboatv1.RestoreOrder{
			Stored: *status.Stored, RestoreOptions: restore.Spec.RestoreOptions, Undo: undoOrder(restore),
			Tenant: validation.Tenant(r.admins, restore.Namespace), FromPlatform: validation.FromPlatform(r.admins, restore),
		},
	}})
	if err != nil {
		return err
	}
	agenttask.ApplyReport(&status.Run, report, now)
	status.Result = cmp.Or(report.Status.Result, status.Result)
	return r.followReplacement(ctx, restore, report.Status.Replacement)
}
