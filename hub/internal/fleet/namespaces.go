package fleet

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
)

// KeysDue returns those of the wanted namespaces whose keys the work that the hub has ordered on a cluster needs in a bucket.
func (f *Fleet) KeysDue(cluster, bucket string, wanted []string) []string {
	due, access := sets.New[string](), f.Access()
	for i := range f.Applications {
		application := &f.Applications[i]
		if slices.ContainsFunc(application.Status.Protection.Groups(), func(group []ramendrv1.PolicyCluster) bool {
			return storesOf(group).Has(bucket) && slices.Contains(ramendrv1.ClusterNames(group), cluster)
		}) {
			if due.Insert(application.GroupNamespace()); f.tenant(application.Namespace) == "" {
				due.Insert(application.Spec.ProtectedNamespaces...)
			}
		}
	}
	allowed := func(namespace string, use Use) bool {
		return use.Bucket == bucket && use.Cluster == cluster && f.allows(access, namespace, use)
	}
	for i := range f.Backups {
		backup := &f.Backups[i]
		switch use := UseByBackup(backup); {
		case !backup.Status.Phase.Admitted():
		case allowed(backup.Namespace, use):
			due.Insert(backup.Namespace).Insert(f.backedUp(backup)...)
		case use.CopiedFrom != "" && allowed(backup.Namespace, use.source()):
			due.Insert(backup.Status.Copy.From.Stored.Namespace).Insert(f.backedUp(backup)...)
		}
	}
	for i := range f.Restores {
		if restore := &f.Restores[i]; restore.Status.Stored != nil && allowed(restore.Namespace, UseByRestore(restore)) {
			due.Insert(restore.Status.Stored.Namespace).Insert(f.restored(restore, wanted)...)
			if restore.Spec.ReplaceData {
				// The data that it replaces is backed up from the namespaces that it restores to.
				due.Insert(restore.Namespace)
				for _, target := range restore.Spec.NamespaceMapping {
					due.Insert(cmp.Or(f.tenant(restore.Namespace), target))
				}
			}
		}
	}
	for _, request := range f.Downloads {
		if allowed(request.Namespace, UseByDownload(request)) {
			due.Insert(f.downloaded(request)...)
		}
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(namespace string) bool { return !due.Has(namespace) })
}

// backedUp names the namespaces, besides its own, whose volumes a Backup may hold. A copy's status has those of its original.
func (f *Fleet) backedUp(backup *lifeboatv1.Backup) []string {
	if f.tenant(backup.Namespace) != "" {
		return nil
	}
	return backup.Status.Namespaces
}

// restored names the namespaces whose volumes a Restore may read. Only the backup's record says which
// those are if its Backup has gone or was imported by hand, so an administrator's Restore then gets any that it selects.
func (f *Fleet) restored(restore *lifeboatv1.Restore, wanted []string) []string {
	if tenant := f.tenant(restore.Namespace); tenant != "" {
		return []string{tenant}
	}
	for i := range f.Backups {
		status := &f.Backups[i].Status
		if status.Stored != nil && *status.Stored == *restore.Status.Stored && f.Backups[i].Namespace == restore.BackupKey().Namespace &&
			len(status.Namespaces) > 0 && len(status.Namespaces) != lifeboatv1.MaxImportedNamespaces {
			return status.Namespaces
		}
	}
	return slices.DeleteFunc(slices.Clone(wanted), func(namespace string) bool {
		return !pattern.Selects(restore.Spec.IncludedNamespaces, restore.Spec.ExcludedNamespaces, namespace)
	})
}

// tenant is empty for an admin namespace.
func (f *Fleet) tenant(namespace string) string {
	if f.IsAdmin != nil && f.IsAdmin(namespace) {
		return ""
	}
	return namespace
}

// allows reports whether a Backup or a Restore in a namespace may have its cluster use its bucket.
func (f *Fleet) allows(access Access, namespace string, use Use) bool {
	bucket := f.Buckets[use.Bucket]
	return bucket == nil || access.Refusal(bucket, use, f.tenant(namespace)) == ""
}
