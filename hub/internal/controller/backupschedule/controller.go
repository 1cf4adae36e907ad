// Package backupschedule makes each BackupSchedule's Backups. They have no owner, so they outlive it.
package backupschedule

import (
	"cmp"
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/copies"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backupschedules,verbs=get;list;watch
// +kubebuilder:rbac:groups=lifeboat.io,resources=backupschedules/status,verbs=patch
// +kubebuilder:rbac:groups=lifeboat.io,resources=backups,verbs=create;patch

type reconciler struct {
	hub       client.Client
	live      client.Reader
	admins    tenancy.Admins
	publisher conditions.Publisher
	signer    *requester.Signer
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, admins tenancy.Admins, signer *requester.Signer) error {
	maker := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, backup client.Object) []reconcile.Request {
		if name := backup.GetLabels()[lifeboatv1.LabelSchedule]; name != "" {
			return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: backup.GetNamespace(), Name: name}}}
		}
		return nil
	})
	r := &reconciler{mgr.GetClient(), mgr.GetAPIReader(), admins, conditions.NewPublisher(mgr, lifeboatv1.ConditionReady), signer}
	copying := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupScheduleList{}, func(schedule *lifeboatv1.BackupSchedule, _ client.Object) bool { return len(schedule.Spec.CopyTo) > 0 })
	return controller.New(mgr, "backupschedule").
		For(&lifeboatv1.BackupSchedule{}).
		Watches(&lifeboatv1.Backup{}, maker, fleet.When(stateOf)).
		Watches(&lifeboatv1.BackupBucket{}, copying, fleet.When(client.Object.GetGeneration)).
		WatchesRawSource(admins.Changes(fleet.EnqueueAll(r.hub, &lifeboatv1.BackupScheduleList{}))).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile))
}

// backupState is what a schedule heeds of a Backup.
type backupState struct {
	Waiting, AwaitsMember, Ended, Damaged, Deleting bool
	Copies                                          []lifeboatv1.CopyResult
}

func stateOf(backup *lifeboatv1.Backup) backupState {
	return backupState{isWaiting(*backup), awaitsMember(*backup), backup.Status.Phase.Final(), backup.Damaged(), backup.DeletionTimestamp != nil, backup.Status.Copies}
}

func (r *reconciler) reconcile(ctx context.Context, cached *lifeboatv1.BackupSchedule) (time.Duration, error) {
	stored, p, err := r.plan(ctx, r.hub, client.ObjectKeyFromObject(cached))
	if p.create != nil || p.run != nil || p.skipped {
		// The cache may lack the last tick or request, or the backup that it made.
		stored, p, err = r.plan(ctx, r.live, client.ObjectKeyFromObject(cached))
	}
	if err != nil || stored.DeletionTimestamp != nil {
		return 0, controller.Unchecked(client.IgnoreNotFound(err), lifeboatv1.ConditionReady)
	}
	uncopyable, err := r.checkCopyTo(ctx, stored)
	if err := errors.Join(err, r.withdrawCopies(ctx, stored)); err != nil {
		return 0, err
	}
	var requeueAfter time.Duration
	if !uncopyable.IsZero() && (p.ready.IsTrue() || p.ready.Reason == copies.ReasonFailed) {
		p.ready, requeueAfter = uncopyable, copies.Recheck
	}
	var createErr error
	for _, backup := range []*lifeboatv1.Backup{p.create, p.run} {
		if backup != nil {
			var user string
			if backup == p.run {
				user = r.signer.Of(stored, requester.Run).User
			}
			r.signer.Delegate(backup, requester.Object, user, requester.Via("BackupSchedule", stored))
			createErr = cmp.Or(createErr, client.IgnoreAlreadyExists(r.hub.Create(ctx, backup)))
		}
	}
	if createErr != nil {
		p.status, p.ready = *stored.Status.DeepCopy(), conditions.False("BackupRefused", "A Backup cannot be created: %v", createErr)
	}
	schedule := stored.DeepCopy()
	schedule.Status = p.status
	if err := errors.Join(createErr, r.publisher.Publish(ctx, stored, schedule, &schedule.Status.Conditions, p.ready)); err != nil {
		return 0, err
	}
	if !p.recheck.IsZero() {
		requeueAfter = controller.Sooner(requeueAfter, max(time.Until(p.recheck), time.Millisecond))
	}
	return requeueAfter, nil
}

func (r *reconciler) plan(ctx context.Context, hub client.Reader, key client.ObjectKey) (*lifeboatv1.BackupSchedule, plan, error) {
	var schedule lifeboatv1.BackupSchedule
	if err := hub.Get(ctx, key, &schedule); err != nil {
		return nil, plan{}, err
	}
	backups, err := backupsOf(ctx, hub, &schedule)
	if err != nil {
		return nil, plan{}, err
	}
	return &schedule, decide(&schedule, backups, r.admins, time.Now()), nil
}

func backupsOf(ctx context.Context, hub client.Reader, schedule *lifeboatv1.BackupSchedule) ([]lifeboatv1.Backup, error) {
	var backups lifeboatv1.BackupList
	err := hub.List(ctx, &backups, client.InNamespace(schedule.Namespace), client.MatchingLabels{lifeboatv1.LabelSchedule: schedule.Name})
	return backups.Items, err
}
