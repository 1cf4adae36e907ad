// Package verify gives each Backup the condition Verified, from what its bucket's keeper finds: after each of
// the keeper's own checks, and when a Backup's annotation asks for all of its data to be read.
package verify

import (
	"cmp"
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backups/status;backupbuckets/status,verbs=patch

type reconciler struct {
	hub       client.Client
	tasks     agenttask.Dispatcher
	publisher conditions.Publisher
}

// Setup adds both controllers to the hub's manager.
func Setup(mgr manager.Manager) error {
	r := &reconciler{mgr.GetClient(), agenttask.NewDispatcher(mgr), conditions.NewPublisher(mgr, lifeboatv1.ConditionVerified)}
	buckets := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupBucketList{}, func(bucket *lifeboatv1.BackupBucket, _ client.Object) bool { return markingDue(bucket) })
	backups := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupList{}, func(backup *lifeboatv1.Backup, _ client.Object) bool { return requested(backup) })
	return errors.Join(
		agenttask.Watch(controller.New(mgr, "mark-backups"), agenttask.KindBucket, buckets).
			Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.EventsOnly), r.markBackups)),
		agenttask.Watch(controller.New(mgr, "verify-backup"), agenttask.KindBackup, backups).For(&lifeboatv1.Backup{}).
			Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.EventsOnly), r.answerRequest)),
	)
}

// hasRecord is false for a Backup whose status.stored is not its own, so that no tenant learns of another's data.
func hasRecord(backup *lifeboatv1.Backup) bool {
	own := cmp.Or(backup.Spec.Imported, &lifeboatv1.StoredBackup{Namespace: backup.Namespace, ID: string(backup.UID)})
	return backup.Status.Phase.Restorable() && backup.DeletionTimestamp == nil && backup.Status.Stored != nil && *backup.Status.Stored == *own
}

func verifiedCondition(answer lifeboatv1.VerifiedBackup) conditions.Condition {
	if answer.Damage == "" {
		return conditions.True("Whole", "The last check found all of its data")
	}
	return conditions.False(lifeboatv1.ReasonDataDamaged, "It can't be restored whole: %s. Take a new backup, which also repairs this one "+
		"if the source still has the lost data. Or put the object back from a copy of the bucket, or delete this Backup with its data", answer.Damage)
}
