package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// importEntries creates the Backups that the hub lacks. It is idempotent.
func (r *reconciler) importEntries(ctx context.Context, bucket string, entries []lifeboatv1.CatalogEntry) error {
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

func (r *reconciler) create(ctx context.Context, bucket string, entry lifeboatv1.CatalogEntry) error {
	note, err := json.Marshal(abridged(entry))
	if err != nil {
		return err
	}
	for _, key := range candidates(entry, r.home) {
		// It has no ttl and no schedule's label, so nothing but a person deletes it.
		err = r.hub.Create(ctx, &lifeboatv1.Backup{
			ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, Annotations: map[string]string{lifeboatv1.AnnotationCatalogEntry: string(note)}},
			Spec:       lifeboatv1.BackupSpec{Cluster: entry.Cluster, Bucket: bucket, CleanPolicy: lifeboatv1.CleanRetain, Imported: &entry.Stored},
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

// candidates are the names to try, best first.
func candidates(entry lifeboatv1.CatalogEntry, home string) (keys []client.ObjectKey) {
	for _, namespace := range slices.Compact([]string{entry.Stored.Namespace, home}) {
		if len(validation.IsDNS1123Subdomain(entry.Name)) == 0 {
			keys = append(keys, client.ObjectKey{Namespace: namespace, Name: entry.Name})
		}
		keys = append(keys, client.ObjectKey{Namespace: namespace, Name: names.Derive(len(entry.Name)+suffixLength, entry.Name, entry.Stored.Namespace, entry.Stored.ID)})
	}
	return keys
}

// abridged keeps an entry within what an annotation holds.
func abridged(entry lifeboatv1.CatalogEntry) lifeboatv1.CatalogEntry {
	const namespaces, warnings = 2000, 5
	entry.Namespaces = entry.Namespaces[:min(len(entry.Namespaces), namespaces)]
	entry.Run.Warnings = entry.Run.Warnings[:min(len(entry.Run.Warnings), warnings)]
	return entry
}
