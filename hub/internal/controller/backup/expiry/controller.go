package expiry

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backups,verbs=patch;delete
// +kubebuilder:rbac:groups=lifeboat.io,resources=backups/status,verbs=patch
// +kubebuilder:rbac:groups=lifeboat.io,resources=backupschedules,verbs=get;list;watch

type reconciler struct {
	hub       client.Client
	live      client.Reader
	publisher conditions.Publisher
	reporter  *controller.Reporter
}

// Setup adds the controller to the hub's manager. Its keys are namespaces.
func Setup(mgr manager.Manager) error {
	namespace := fleet.Enqueue(func(_ context.Context, object client.Object) ([]string, error) {
		if backup, isBackup := object.(*lifeboatv1.Backup); isBackup && !backup.Status.Phase.Final() {
			return nil, nil
		}
		return []string{object.GetNamespace()}, nil
	})
	return controller.New(mgr, "retention").
		Watches(&lifeboatv1.Backup{}, namespace).
		Watches(&lifeboatv1.BackupSchedule{}, namespace, fleet.When(client.Object.GetGeneration)).
		Complete(&reconciler{mgr.GetClient(), mgr.GetAPIReader(), conditions.NewPublisher(mgr, lifeboatv1.ConditionCleaned), controller.NewReporter(mgr, conditions.Hub, "ExpiryReconciled")})
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	backups, p, err := review(ctx, r.hub, request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	failures := map[types.UID]error{}
	if suspects := p.toDelete; len(suspects) > 0 {
		// The cache may still show a newer good backup that has been deleted.
		_, p, err = review(ctx, r.live, request.Name)
		for _, s := range suspects {
			failures[s.backup.UID] = err
		}
	}
	for _, u := range p.toUpdate {
		backup := u.backup.DeepCopy()
		backup.Status.KeptBy = u.keptBy
		backup.Status.ExpirationTime = Expiry(backup)
		failures[backup.UID] = client.IgnoreNotFound(agenttask.Store(ctx, r.hub, u.backup, backup))
	}
	for _, s := range p.toDelete {
		failures[s.backup.UID] = client.IgnoreNotFound(r.deleteWithData(ctx, s))
	}
	return controller.FinishEach(ctx, r.reporter, backups, p.requeueAfter, failures)
}

// review lists a namespace's backups, and plans for them.
func review(ctx context.Context, hub client.Reader, namespace string) ([]lifeboatv1.Backup, plan, error) {
	var (
		backups   lifeboatv1.BackupList
		schedules lifeboatv1.BackupScheduleList
	)
	for _, list := range []client.ObjectList{&backups, &schedules} {
		if err := hub.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return nil, plan{}, err
		}
	}
	return backups.Items, decide(backups.Items, schedules.Items, time.Now()), nil
}

// deleteWithData sets cleanPolicy to Delete and deletes the Backup, so that the Backup controller removes its data in the
// usual way.
func (r *reconciler) deleteWithData(ctx context.Context, s expired) error {
	backup := s.backup.DeepCopy()
	if backup.Spec.CleanPolicy != lifeboatv1.CleanDelete {
		backup.Spec.CleanPolicy = lifeboatv1.CleanDelete
		if err := r.hub.Patch(ctx, backup, client.MergeFromWithOptions(s.backup, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
	}
	if err := r.hub.Delete(ctx, backup, client.Preconditions{UID: &backup.UID, ResourceVersion: &backup.ResourceVersion}); err != nil {
		return err
	}
	r.publisher.Announce(backup, conditions.True("Expired", "%s, so the backup is deleted with its data", s.cause))
	return nil
}
