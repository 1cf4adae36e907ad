// Package catalog gives the hub a Backup for each backup that a bucket holds.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backupbuckets/status,verbs=patch
// +kubebuilder:rbac:groups=lifeboat.io,resources=backups,verbs=create

type reconciler struct {
	hub       client.Client
	live      client.Reader
	tasks     agenttask.Dispatcher
	publisher conditions.Publisher
	// home takes the backups whose own namespace the hub lacks.
	home string
}

// Setup adds the controller to the hub's manager, which runs in the namespace home.
func Setup(mgr manager.Manager, home string) error {
	r := &reconciler{mgr.GetClient(), mgr.GetAPIReader(), agenttask.NewDispatcher(mgr), conditions.NewPublisher(mgr, lifeboatv1.ConditionCataloged), home}
	unsettled := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupBucketList{}, func(bucket *lifeboatv1.BackupBucket, _ client.Object) bool { return isDue(bucket) })
	return agenttask.Watch(controller.New(mgr, "catalog"), agenttask.KindBucket, unsettled).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, "CatalogReconciled"), r.reconcile))
}

func isDue(bucket *lifeboatv1.BackupBucket) bool {
	status := bucket.Status.Catalog
	return status.CompletionTime == nil || status.Request != bucket.Annotations[lifeboatv1.AnnotationSyncCatalog]
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.BackupBucket) (time.Duration, error) {
	if !isDue(stored) || stored.DeletionTimestamp != nil {
		return 0, nil
	}
	bucket := stored.DeepCopy()
	status := &bucket.Status.Catalog
	if wanted := bucket.Annotations[lifeboatv1.AnnotationSyncCatalog]; status.Request != wanted {
		*status = lifeboatv1.CatalogStatus{Request: wanted}
	}
	cataloged, requeueAfter, err := r.advance(ctx, bucket)
	if controller.IsStale(err) {
		return 0, err
	}
	if err != nil {
		// The view still holds the page, so the next reconcile tries it again.
		bucket.Status.Catalog, cataloged = *stored.Status.Catalog.DeepCopy(), conditions.False("ImportFailed", "%v", err)
	}
	return requeueAfter, errors.Join(err, r.publisher.Publish(ctx, stored, bucket, &bucket.Status.Conditions, cataloged))
}

// advance asks for the next page, or imports one that has come.
func (r *reconciler) advance(ctx context.Context, bucket *lifeboatv1.BackupBucket) (conditions.Condition, time.Duration, error) {
	status := &bucket.Status.Catalog
	if status.Task == nil && !meta.IsStatusConditionTrue(bucket.Status.Conditions, lifeboatv1.ConditionReady) {
		return conditions.Unknown("Waiting", "Waiting for the bucket to be Ready"), 0, nil
	}
	attempt, err := r.tasks.Run(ctx, bucket, &status.KeeperTask, "catalog", lifeboatv1.AgentTaskSpec{Bucket: bucket.Name, Catalog: &lifeboatv1.CatalogOrder{After: status.After}})
	reading := conditions.Unknown("Reading", "%s", cmp.Or(attempt.Waiting, "The keeper is listing the bucket's backups"))
	switch {
	case attempt.Done == nil && status.Failures > 0:
		return conditions.False("ReadFailed", "%s", attempt.Waiting), attempt.RequeueAfter, err
	case attempt.Done == nil:
		return reading, attempt.RequeueAfter, err
	}
	page := cmp.Or(attempt.Done.Catalog, &lifeboatv1.CatalogPage{})
	if err := r.importEntries(ctx, bucket.Name, page.Entries); err != nil {
		return conditions.Condition{}, 0, err
	}
	if warnings := attempt.Done.Warnings; len(warnings) > 0 {
		r.publisher.Announce(bucket, conditions.False("CatalogWarnings", "%s", strings.Join(warnings, "; ")))
	}
	status.Found += int64(len(page.Entries))
	if status.After = page.Next; page.Next != nil {
		return reading, 0, nil
	}
	status.CompletionTime = new(metav1.Now())
	return conditions.True("Imported", "The bucket held %d backups, and each has a Backup", status.Found), 0, nil
}
