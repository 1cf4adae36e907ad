// Package backup validates each Backup, follows its task to the end, and deletes its data if its policy says so. Package queue
// moves a Backup from Queued to ReadyToStart.
package backup

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/copies"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/expiry"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backups;backups/status,verbs=patch

type reconciler struct {
	hub       client.Client
	live      client.Reader
	admins    tenancy.Admins
	signer    *requester.Signer
	tasks     agenttask.Dispatcher
	announcer agenttask.Announcer
	cleaned   conditions.Publisher
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, admins tenancy.Admins, keys *secrets.Keyring, signer *requester.Signer) error {
	r := &reconciler{
		hub: mgr.GetClient(), live: mgr.GetAPIReader(), admins: admins, signer: signer, tasks: agenttask.NewDispatcher(mgr).WithLogs(keys),
		announcer: agenttask.NewAnnouncer(mgr, "backup"), cleaned: conditions.NewPublisher(mgr, lifeboatv1.ConditionCleaned),
	}
	unsettled := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupList{}, func(backup *lifeboatv1.Backup, _ client.Object) bool {
		return !backup.Status.Phase.Final() || backup.DeletionTimestamp != nil
	})
	deleted := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupList{}, func(backup *lifeboatv1.Backup, _ client.Object) bool { return backup.DeletionTimestamp != nil })
	return agenttask.Watch(controller.New(mgr, "backup"), agenttask.KindBackup, unsettled).
		For(&lifeboatv1.Backup{}).
		Watches(&ramendrv1.DRPlacementControl{}, unsettled, fleet.WhenAddedOrDeleted()).
		Watches(&lifeboatv1.Backup{}, handler.EnqueueRequestsFromMapFunc(copies.OriginalOf), fleet.When(readsOriginal)).
		Watches(&lifeboatv1.Restore{}, deleted, fleet.When(func(restore *lifeboatv1.Restore) bool { return restore.Status.Phase.Final() })).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile))
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.Backup) (requeueAfter time.Duration, err error) {
	switch {
	case stored.DeletionTimestamp != nil && !stored.Status.Phase.Admitted():
		requeueAfter, err = r.finalize(ctx, stored)
	case needsMetadata(stored):
		err = r.addMetadata(ctx, stored)
	default:
		requeueAfter, err = r.advance(ctx, stored)
	}
	if stored.DeletionTimestamp != nil {
		err = client.IgnoreNotFound(err)
	}
	return requeueAfter, err
}

// needsMetadata is false until a new backup has its first status, which must record the resource version that it arrived
// with.
func needsMetadata(backup *lifeboatv1.Backup) bool {
	mayHaveData := backup.Status.Phase == lifeboatv1.PhaseQueued || backup.Status.Stored != nil
	return mayHaveData && backup.DeletionTimestamp == nil && (!controllerutil.ContainsFinalizer(backup, lifeboatv1.BackupFinalizer) || expiry.LacksHadTTL(backup))
}

func (r *reconciler) addMetadata(ctx context.Context, stored *lifeboatv1.Backup) error {
	backup := stored.DeepCopy()
	controllerutil.AddFinalizer(backup, lifeboatv1.BackupFinalizer)
	metav1.SetMetaDataAnnotation(&backup.ObjectMeta, lifeboatv1.AnnotationBackupID, string(backup.UID))
	if expiry.LacksHadTTL(backup) {
		metav1.SetMetaDataAnnotation(&backup.ObjectMeta, expiry.AnnotationHadTTL, "true")
	}
	return r.hub.Patch(ctx, backup, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{}))
}

func (r *reconciler) advance(ctx context.Context, stored *lifeboatv1.Backup) (requeueAfter time.Duration, err error) {
	backup, now := stored.DeepCopy(), time.Now()
	status := &backup.Status
	switch isCopy := backup.Spec.CopyOf != nil && status.Copy != nil; {
	case status.Phase.Final():
	case isCopy && status.Phase.Admitted():
		err = r.followCopy(ctx, backup, now)
	case isCopy:
		requeueAfter, err = r.startCopy(ctx, backup, now)
	case status.Phase.Admitted():
		err = r.follow(ctx, backup, now)
	case status.Phase == lifeboatv1.PhaseQueued:
		err = r.wait(ctx, backup, now)
	default:
		err = r.accept(ctx, backup, now)
		// Whoever imports a backup has not asked for it. The hub imports one on someone's behalf only for a Restore that has taken it.
		if by := r.signer.Of(backup, requester.Object); backup.Spec.Imported == nil || by.Via != "" {
			status.RequestedBy = by
		}
	}
	if err != nil {
		return 0, err
	}
	if status.Phase.Final() {
		status.Task, status.QueuePosition, status.WaitingFor = nil, 0, ""
	}
	status.ExpirationTime = expiry.Expiry(backup)
	agenttask.Conditions(&status.Conditions, status.Run, backup.Spec.Database != nil, backup.Generation)
	if err := agenttask.Store(ctx, r.hub, stored, backup); err != nil {
		return 0, client.IgnoreNotFound(err)
	}
	if backup.Spec.Imported == nil || status.Phase == lifeboatv1.PhaseFailedValidation {
		r.announcer.Announce(backup, status.Cluster, stored.Status.Run, status.Run)
	}
	return requeueAfter, nil
}
