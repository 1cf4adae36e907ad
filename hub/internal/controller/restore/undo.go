package restore

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=backups,verbs=create

// undoOrder names the backup for the data that a restore replaces. It is nil if it replaces none.
func undoOrder(restore *lifeboatv1.Restore) *lifeboatv1.UndoOrder {
	if !restore.Spec.ReplaceData {
		return nil
	}
	const hashLength = len("-123456789012")
	stem := restore.Name + "-undo"
	return &lifeboatv1.UndoOrder{
		Stored: lifeboatv1.StoredBackup{Namespace: restore.Namespace, ID: string(restore.UID)},
		Name:   names.Derive(len(stem)+hashLength, stem, string(restore.UID)), Cluster: restore.Status.Cluster,
	}
}

// followReplacement gives the backup of the replaced data a Backup, and says in the status what was replaced.
func (r *reconciler) followReplacement(ctx context.Context, restore *lifeboatv1.Restore, reported lifeboatv1.Replacement) error {
	status, ordered, undo := &restore.Status, undoOrder(restore), reported.Undo
	// A site must not hand a namespace any other backup than the one that was ordered.
	if ordered == nil || undo == nil || undo.Stored.Namespace != ordered.Stored.Namespace ||
		!strings.HasPrefix(undo.Stored.ID, ordered.Stored.ID) || !strings.HasPrefix(undo.Name, ordered.Name) {
		return nil
	}
	if status.UndoBackup != undo.Name {
		if err := r.createUndo(ctx, restore, undo); err != nil {
			return fmt.Errorf("create Backup %s for the data that is replaced: %w", undo.Name, err)
		}
		status.UndoBackup = undo.Name
	}
	if !reported.Committed {
		return nil
	}
	if status.ReplacedPVCs = reported.Claims; status.Phase == lifeboatv1.PhaseFailed || status.Phase == lifeboatv1.PhaseCancelled {
		status.Message += ". By then the PVCs in status.replacedPVCs were being replaced, which is never left half done: Backup " + undo.Name + " has their former data"
	}
	return nil
}

// createUndo creates a Backup with no owner and no ttl, so that nothing but a person deletes it.
func (r *reconciler) createUndo(ctx context.Context, restore *lifeboatv1.Restore, undo *lifeboatv1.CatalogEntry) error {
	entry, err := json.Marshal(undo)
	if err != nil {
		return err
	}
	backup := &lifeboatv1.Backup{
		ObjectMeta: metav1.ObjectMeta{Namespace: restore.Namespace, Name: undo.Name, Annotations: map[string]string{lifeboatv1.AnnotationCatalogEntry: string(entry)}},
		Spec:       lifeboatv1.BackupSpec{Cluster: restore.Status.Cluster, Bucket: restore.Status.Bucket, Imported: &undo.Stored},
	}
	// Without its filter, it would pass for a backup of its whole namespaces.
	backup.Spec.IncludedKinds = []string{"PersistentVolumeClaim"}
	r.signer.Delegate(backup, requester.Object, cmp.Or(restore.Status.RequestedBy.User, lifeboatv1.UnknownUser), requester.Via("Restore", restore))
	err = r.hub.Create(ctx, backup)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil // The finalizer must not hold the namespace for ever. The catalog can import the backup.
	}
	return client.IgnoreAlreadyExists(err)
}
