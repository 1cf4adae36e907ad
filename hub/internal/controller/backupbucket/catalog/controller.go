// Package catalog gives the hub a Backup for each backup that a bucket holds.
package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backupbuckets/status,verbs=patch
// +kubebuilder:rbac:groups=lifeboat.io,resources=backups,verbs=create

type reconciler struct {
	hub       client.Client
	live      client.Reader
	tasks     agenttask.Dispatcher
	publisher conditions.Publisher
	// home takes the backups whose own namespace the hub lacks.
	home   string
	admins tenancy.Admins
}

// Setup adds the controller to the hub's manager, which runs in the namespace home.
func Setup(mgr manager.Manager, home string, admins tenancy.Admins) error {
	r := &reconciler{mgr.GetClient(), mgr.GetAPIReader(), agenttask.NewDispatcher(mgr), conditions.NewPublisher(mgr, lifeboatv1.ConditionCataloged), home, admins}
	unsettled := fleet.EnqueueMatching(r.hub, &lifeboatv1.BackupBucketList{}, func(bucket *lifeboatv1.BackupBucket, _ client.Object) bool { return isDue(bucket) })
	return agenttask.Watch(controller.New(mgr, "catalog"), agenttask.KindBucket, unsettled).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, "CatalogReconciled"), r.reconcile))
}

func isDue(bucket *lifeboatv1.BackupBucket) bool {
	status := bucket.Status.Catalog
	return status.CompletionTime == nil || status.Request != requestOf(bucket)
}

// requestOf changes with spec.asOf too, since the bucket held other backups at another time.
func requestOf(bucket *lifeboatv1.BackupBucket) string {
	request := bucket.Annotations[lifeboatv1.AnnotationSyncCatalog]
	if bucket.Spec.AsOf != nil {
		request += "@" + bucket.Spec.AsOf.UTC().Format(time.RFC3339)
	}
	return request
}

func (r *reconciler) reconcile(ctx context.Context, stored *lifeboatv1.BackupBucket) (time.Duration, error) {
	if !isDue(stored) || stored.DeletionTimestamp != nil {
		return 0, nil
	}
	bucket := stored.DeepCopy()
	status := &bucket.Status.Catalog
	if wanted := requestOf(bucket); status.Request != wanted {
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
	// What a bucket holds must be restorable even if nothing more should go into it.
	ready := meta.FindStatusCondition(bucket.Status.Conditions, lifeboatv1.ConditionReady)
	if status.Task == nil && (ready == nil || ready.ObservedGeneration != bucket.Generation || !lifeboatv1.BucketReason(ready.Reason).Readable()) {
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
	if err := r.importEntries(ctx, bucket, page.Entries); err != nil {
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

// importEntries creates the Backups that the hub lacks. It is idempotent.
func (r *reconciler) importEntries(ctx context.Context, bucket *lifeboatv1.BackupBucket, entries []lifeboatv1.CatalogEntry) error {
	for _, hub := range []client.Reader{r.hub, r.live} {
		if len(entries) == 0 {
			return nil
		}
		var backups lifeboatv1.BackupList
		if err := hub.List(ctx, &backups, client.UnsafeDisableDeepCopy); err != nil {
			return err
		}
		entries = missing(entries, backups.Items)
	}
	for _, entry := range entries {
		if err := r.create(ctx, bucket, entry); err != nil {
			return fmt.Errorf("import backup %s/%s: %w", entry.Stored.Namespace, entry.Name, err)
		}
	}
	return nil
}

// missing returns the entries that no Backup refers to.
func missing(entries []lifeboatv1.CatalogEntry, backups []lifeboatv1.Backup) []lifeboatv1.CatalogEntry {
	known := sets.New[lifeboatv1.StoredBackup]()
	for i := range backups {
		backup := &backups[i]
		if backup.Status.Stored != nil {
			known.Insert(*backup.Status.Stored)
		} else if backup.Spec.Imported != nil && backup.Status.Phase != lifeboatv1.PhaseFailedValidation {
			known.Insert(*backup.Spec.Imported)
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry lifeboatv1.CatalogEntry) bool { return known.Has(entry.Stored) })
}

func (r *reconciler) create(ctx context.Context, bucket *lifeboatv1.BackupBucket, entry lifeboatv1.CatalogEntry) error {
	note, err := json.Marshal(abridged(entry))
	if err != nil {
		return err
	}
	placed := entry
	if bucket.Spec.IsVelero() {
		placed.Stored.Namespace = r.home // A namespace of the hub that is called velero may be a tenant's.
	}
	for _, key := range candidates(placed, r.home, r.admins) {
		// It has no ttl and no schedule's label, so nothing but a person deletes it.
		err = r.hub.Create(ctx, &lifeboatv1.Backup{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Annotations: map[string]string{lifeboatv1.AnnotationCatalogEntry: string(note)}},
			Spec:       lifeboatv1.BackupSpec{Cluster: entry.Cluster, Bucket: bucket.Name, CleanPolicy: lifeboatv1.CleanRetain, Imported: &entry.Stored},
		})
		// A namespace that is being deleted or is over its quota says Forbidden.
		if !apierrors.IsAlreadyExists(err) && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			break
		}
	}
	return err
}

// suffixLength is room for a hyphen and the hash of a derived name.
const suffixLength = 13

// candidates are the names to try, best first. What an admin namespace has backed up never goes to a tenant of the same name, who could delete it.
func candidates(entry lifeboatv1.CatalogEntry, home string, admins tenancy.Admins) (keys []client.ObjectKey) {
	original := entry.Stored.Namespace
	ofOthers := slices.ContainsFunc(entry.Namespaces, func(namespace string) bool { return namespace != original })
	if admins.IsReserved(original) || (ofOthers && !admins.IsAdmin(original)) {
		original = home
	}
	for _, namespace := range slices.Compact([]string{original, home}) {
		if len(validation.IsDNS1123Subdomain(entry.Name)) == 0 {
			keys = append(keys, client.ObjectKey{Namespace: namespace, Name: entry.Name})
		}
		keys = append(keys, client.ObjectKey{Namespace: namespace, Name: names.Derive(len(entry.Name)+suffixLength, entry.Name, entry.Stored.Namespace, entry.Stored.ID)})
	}
	return keys
}

// abridged keeps an entry within what an annotation holds.
func abridged(entry lifeboatv1.CatalogEntry) lifeboatv1.CatalogEntry {
	const namespaces, volumes, warnings = lifeboatv1.MaxImportedNamespaces, 300, 5
	entry.Namespaces = entry.Namespaces[:min(len(entry.Namespaces), namespaces)]
	entry.Run.Volumes = entry.Run.Volumes[:min(len(entry.Run.Volumes), volumes)]
	entry.Run.Warnings = entry.Run.Warnings[:min(len(entry.Run.Warnings), warnings)]
	return entry
}
