// Package copies gives a Backup that has ended a copy in each bucket of its spec.copyTo, and reports on them in its condition
// Copied. A copy is a Backup with spec.copyOf and no owner, which the Backup controller carries out.
package copies

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backups,verbs=create;patch
// +kubebuilder:rbac:groups=lifeboat.io,resources=backups/status,verbs=patch

// Recheck is how often a copy that is not there yet is looked at. Who may use a bucket depends on more objects than are watched.
const Recheck = 30 * time.Second

type reconciler struct {
	hub       client.Client
	live      client.Reader
	admins    tenancy.Admins
	publisher conditions.Publisher
	signer    *requester.Signer
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, admins tenancy.Admins, signer *requester.Signer) error {
	r := &reconciler{mgr.GetClient(), mgr.GetAPIReader(), admins, conditions.NewPublisher(mgr, lifeboatv1.ConditionCopied), signer}
	uncopied := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupList{}, func(backup *lifeboatv1.Backup, bucket client.Object) bool {
		return slices.ContainsFunc(backup.Status.Copies, func(result lifeboatv1.CopyResult) bool { return !result.Done && result.Bucket == bucket.GetName() })
	})
	return controller.New(mgr, "backup-copies").
		For(&lifeboatv1.Backup{}).
		Watches(&lifeboatv1.Backup{}, handler.EnqueueRequestsFromMapFunc(OriginalOf)).
		Watches(&lifeboatv1.BackupBucket{}, uncopied, fleet.When(client.Object.GetGeneration)).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, "CopiesReconciled"), r.reconcile))
}

// OriginalOf maps a copy to the Backup that it names.
func OriginalOf(_ context.Context, object client.Object) []reconcile.Request {
	if backup, isBackup := object.(*lifeboatv1.Backup); isBackup && backup.Spec.CopyOf != nil {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Namespace: backup.Namespace, Name: backup.Spec.CopyOf.Name}}}
	}
	return nil
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.Backup) (requeueAfter time.Duration, _ error) {
	if len(stored.Spec.CopyTo)+len(stored.Status.Copies) == 0 || !stored.Status.Phase.Restorable() || stored.Status.Stored == nil || stored.DeletionTimestamp != nil {
		return 0, nil
	}
	for _, result := range stored.Status.Copies {
		if !result.Done && !slices.Contains(stored.Spec.CopyTo, result.Bucket) {
			if err := r.cancel(ctx, stored, result.Bucket); err != nil {
				return 0, err
			}
		}
	}
	backup := stored.DeepCopy()
	backup.Status.Copies = nil
	for i := range backup.Spec.CopyTo {
		result, err := r.ensure(ctx, stored, i)
		if err != nil {
			return 0, err
		}
		if backup.Status.Copies = append(backup.Status.Copies, result); !result.Done {
			requeueAfter = Recheck
		}
	}
	return requeueAfter, r.publisher.Publish(ctx, stored, backup, &backup.Status.Conditions, copiedCondition(backup.Status.Copies))
}

// ensure creates the copy for one item of spec.copyTo, unless it exists or has existed.
func (r *reconciler) ensure(ctx context.Context, original *lifeboatv1.Backup, item int) (lifeboatv1.CopyResult, error) {
	bucket := original.Spec.CopyTo[item]
	result := lifeboatv1.CopyResult{Bucket: bucket}
	existing, _, err := find(ctx, r.hub, original, bucket)
	if err != nil {
		return result, err
	} else if existing != nil {
		return resultOf(existing, time.Now()), nil
	}
	if at := slices.IndexFunc(original.Status.Copies, func(last lifeboatv1.CopyResult) bool { return last.Bucket == bucket && last.Done }); at >= 0 {
		return original.Status.Copies[at], nil
	}
	// This reads no cache: a copy that was checked against a stale bucket would fail validation, which is final.
	_, result.Failure, err = validation.Copy{
		From: original.Spec.Bucket, To: bucket, Earlier: original.Spec.CopyTo[:item], Origin: original.Status.Cluster, Tenant: validation.Tenant(r.admins, original.Namespace),
	}.Check(ctx, r.live)
	if result.Failure != "" || err != nil {
		return result, err
	}
	existing, free, err := find(ctx, r.live, original, bucket)
	switch {
	case err != nil:
		return result, err
	case existing != nil:
		return resultOf(existing, time.Now()), nil
	case free == "":
		result.Failure = fmt.Sprintf("other Backups have the names %q: delete one of them", namesOf(original, bucket))
		return result, nil
	}
	duplicate := newCopy(original, bucket, free)
	r.signer.Delegate(duplicate, requester.Object, r.signer.Of(original, requester.Object).User, requester.Via("Backup", original))
	switch err := r.hub.Create(ctx, duplicate); {
	case apierrors.IsForbidden(err) || apierrors.IsInvalid(err):
		result.Failure = "its Backup cannot be created: " + err.Error()
	case err != nil:
		return result, err
	default:
		result.Backup = free
	}
	return result, nil
}

// find returns the original's copy in a bucket, or else the first of its possible names that is free.
func find(ctx context.Context, hub client.Reader, original *lifeboatv1.Backup, bucket string) (_ *lifeboatv1.Backup, free string, _ error) {
	for _, name := range namesOf(original, bucket) {
		found := &lifeboatv1.Backup{}
		switch err := hub.Get(ctx, client.ObjectKey{Namespace: original.Namespace, Name: name}, found); {
		case apierrors.IsNotFound(err):
			free = cmp.Or(free, name)
		case err != nil:
			return nil, "", err
		case isCopy(found, original, bucket):
			return found, "", nil
		}
	}
	return nil, free, nil
}

// cancel stops the copy for a bucket that has left spec.copyTo.
func (r *reconciler) cancel(ctx context.Context, original *lifeboatv1.Backup, bucket string) error {
	stored, _, err := find(ctx, r.live, original, bucket)
	if stored == nil || stored.Status.Phase.Final() {
		return err
	}
	backup := stored.DeepCopy()
	backup.Spec.Cancel = true
	return client.IgnoreNotFound(r.hub.Patch(ctx, backup, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})))
}
