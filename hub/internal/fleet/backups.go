package fleet

import lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"

// Use is what a Backup or a Restore needs of a bucket. The zero Use is nothing.
type Use struct {
	Bucket string
	// Cluster is where the work runs, until it has ended.
	Cluster string
}

// UseByBackup lasts for as long as the backup runs or has data.
func UseByBackup(backup *lifeboatv1.Backup) Use {
	switch {
	case !backup.Status.Phase.Final():
		return Use{backup.Spec.Bucket, backup.Status.Cluster}
	case backup.Status.Stored != nil:
		return Use{Bucket: backup.Spec.Bucket}
	}
	return Use{}
}

// UseByRestore lasts for as long as the restore runs.
func UseByRestore(restore *lifeboatv1.Restore) Use {
	if !restore.Status.Phase.Admitted() {
		return Use{}
	}
	return Use{restore.Status.Bucket, restore.Status.Cluster}
}

// eachUse visits the Backups and Restores that need a bucket.
func (f *Fleet) eachUse(visit func(kind, namespace, name string, use Use)) {
	for i := range f.Backups {
		if backup := &f.Backups[i]; UseByBackup(backup).Bucket != "" {
			visit("Backup", backup.Namespace, backup.Name, UseByBackup(backup))
		}
	}
	for i := range f.Restores {
		if restore := &f.Restores[i]; UseByRestore(restore).Bucket != "" {
			visit("Restore", restore.Namespace, restore.Name, UseByRestore(restore))
		}
	}
}
