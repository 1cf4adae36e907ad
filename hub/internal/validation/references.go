package validation

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
)

// References checks that what a Backup names exists, and that it may use its bucket. tenant is empty for an admin namespace.
func References(ctx context.Context, hub client.Reader, backup *lifeboatv1.Backup, tenant string) (Faults, error) {
	var (
		bucket lifeboatv1.BackupBucket
		f      Faults
		spec   = backup.Spec
	)
	err := f.exists(ctx, hub, "spec.bucket", "BackupBucket", client.ObjectKey{Name: spec.Bucket}, &bucket)
	if spec.Imported != nil {
		if bucket.Spec.IsVelero() && tenant != "" {
			f.Add("spec.bucket", "the backups in BackupBucket %s are Velero's, and belong to an admin namespace: name that in the backupNamespace of a Restore", bucket.Name)
		}
		// The cluster that it came from may be long gone.
		return f, err
	}
	if setting := bucket.Spec.ReadOnlyBy(); setting != "" {
		f.Add("spec.bucket", "%s makes BackupBucket %s read-only: name another", setting, bucket.Name)
	} else if bucket.Name != "" {
		refusal, refusalErr := fleet.RefusalOf(ctx, hub, fleet.Use{Bucket: bucket.Name, Cluster: spec.Cluster}, tenant)
		if err = errors.Join(err, refusalErr); refusal != "" {
			f.Add("spec.bucket", "%s", refusal)
		}
	}
	if spec.DRPCRef != nil {
		key := client.ObjectKey{Namespace: backup.Namespace, Name: spec.DRPCRef.Name}
		err = errors.Join(err, f.exists(ctx, hub, "spec.drpcRef.name", "DRPlacementControl", key, &ramendrv1.DRPlacementControl{}))
	}
	if spec.Cluster != "" {
		err = errors.Join(err, f.Cluster(ctx, hub, spec.Cluster))
	}
	return f, err
}

// Cluster adds a fault unless the cluster can be given a task, now or later.
func (f *Faults) Cluster(ctx context.Context, hub client.Reader, name string) error {
	if !f.isName("spec.cluster", "ManagedCluster", name) {
		return nil
	}
	site, err := agenttask.SiteOf(ctx, hub, name)
	if site.Gone != "" {
		f.Add("spec.cluster", "%s: name another cluster", site.Gone)
	}
	return err
}

// UndoBucket adds a fault if the data that a Restore replaces can't be saved in the bucket.
func (f *Faults) UndoBucket(ctx context.Context, hub client.Reader, name string) error {
	var bucket lifeboatv1.BackupBucket
	err := hub.Get(ctx, client.ObjectKey{Name: name}, &bucket)
	if setting := bucket.Spec.ReadOnlyBy(); setting != "" {
		f.Add("spec.replaceData", "%s makes BackupBucket %s read-only, so the present data could not be saved: "+
			"remove replaceData, and restore into another namespace or delete the PVCs first", setting, name)
	}
	return client.IgnoreNotFound(err)
}

func (f *Faults) isName(field, kind, name string) bool {
	valid := len(validation.IsDNS1123Subdomain(name)) == 0
	if !valid {
		f.Add(field, "%q is not the name of a %s", name, kind)
	}
	return valid
}

func (f *Faults) exists(ctx context.Context, hub client.Reader, field, kind string, key client.ObjectKey, into client.Object) error {
	if key.Name == "" || !f.isName(field, kind, key.Name) {
		return nil
	}
	err := hub.Get(ctx, key, into)
	switch {
	case apierrors.IsNotFound(err):
		f.Add(field, "%s %s does not exist: create it first, or correct the name", kind, key.Name)
	case err == nil && into.GetDeletionTimestamp() != nil && !isLocked(into):
		f.Add(field, "%s %s is being deleted: name another", kind, key.Name)
	}
	return client.IgnoreNotFound(err)
}

// isLocked picks a Backup whose data stays whoever has deleted it.
func isLocked(object client.Object) bool {
	backup, isBackup := object.(*lifeboatv1.Backup)
	return isBackup && backup.Locked(time.Now())
}

// BackupOf reads the Backup that a Restore names. It is nil if that is a fault.
func (f *Faults) BackupOf(ctx context.Context, hub client.Reader, restore *lifeboatv1.Restore) (*lifeboatv1.Backup, error) {
	backup, known := &lifeboatv1.Backup{}, len(*f)
	if restore.Spec.BackupName == "" {
		f.Add("spec.backupName", "name the Backup to restore")
	}
	err := f.exists(ctx, hub, "spec.backupName", "Backup", restore.BackupKey(), backup)
	if err != nil || len(*f) > known {
		return nil, err
	}
	return backup, nil
}
