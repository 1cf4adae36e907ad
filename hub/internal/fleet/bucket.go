package fleet

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// KeeperOf names the cluster that looks after a bucket, which may be nil. It is empty if there is none.
func KeeperOf(bucket *lifeboatv1.BackupBucket) string {
	if bucket == nil || bucket.Status.Keeper == nil {
		return ""
	}
	return bucket.Status.Keeper.Cluster
}

// BucketUsers returns, for each bucket, the objects that refer to it, in order.
func (f *Fleet) BucketUsers() map[string][]string {
	users := map[string][]string{}
	add := func(user string, group ...ramendrv1.PolicyCluster) {
		for bucket := range storesOf(group) {
			users[bucket] = append(users[bucket], user)
		}
	}
	for name, drCluster := range f.DRClusters {
		add("DRCluster "+name, ramendrv1.PolicyCluster{S3ProfileName: drCluster.Spec.S3ProfileName})
	}
	for i := range f.Policies {
		add("DRPolicy "+f.Policies[i].Name, f.Members(&f.Policies[i])...)
	}
	for i := range f.Applications {
		application := &f.Applications[i]
		add("DRPlacementControl "+application.Namespace+"/"+application.Name, ProtectedOn(application)...)
	}
	f.eachUse(func(kind, namespace, name string, use Use) {
		users[use.Bucket] = append(users[use.Bucket], kind+" "+namespace+"/"+name)
	})
	for _, names := range users {
		slices.Sort(names)
	}
	return users
}

// SetFinalizer adds the finalizer to an object that is used, and removes it from one that is not. It changes the object.
func SetFinalizer(ctx context.Context, hub client.Client, object client.Object, finalizer string, used bool) error {
	before, _ := object.DeepCopyObject().(client.Object)
	switch {
	case used && object.GetDeletionTimestamp() == nil && controllerutil.AddFinalizer(object, finalizer),
		!used && controllerutil.RemoveFinalizer(object, finalizer):
		return hub.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	}
	return nil
}

// Use is what a Backup or a Restore needs of a bucket. The zero Use is nothing.
type Use struct {
	Bucket string
	// Cluster is where the work runs, until it has ended.
	Cluster string
	// ReadOnly is set for a Restore.
	ReadOnly bool
	// CopiedFrom is the bucket that a copy reads, until it has ended.
	CopiedFrom string
}

// source is what a copy needs of the original's bucket.
func (u Use) source() Use { return Use{Bucket: u.CopiedFrom, Cluster: u.Cluster, ReadOnly: true} }

// UseByBackup lasts for as long as the backup runs or has data.
func UseByBackup(backup *lifeboatv1.Backup) Use {
	switch {
	case !backup.Status.Phase.Final() && backup.Status.Copy != nil:
		return Use{Bucket: backup.Spec.Bucket, Cluster: backup.Status.Copy.Cluster, CopiedFrom: backup.Status.Copy.From.Bucket}
	case !backup.Status.Phase.Final():
		return Use{Bucket: backup.Spec.Bucket, Cluster: backup.Status.Cluster}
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
	return Use{Bucket: restore.Status.Bucket, Cluster: restore.Status.Cluster, ReadOnly: !restore.Spec.ReplaceData}
}

// eachUse visits the Backups, Restores and DownloadRequests that need a bucket.
func (f *Fleet) eachUse(visit func(kind, namespace, name string, use Use)) {
	for i := range f.Backups {
		backup := &f.Backups[i]
		use := UseByBackup(backup)
		if use.Bucket != "" {
			visit("Backup", backup.Namespace, backup.Name, use)
		}
		if use.CopiedFrom != "" {
			visit("Backup", backup.Namespace, backup.Name, use.source())
		}
	}
	for i := range f.Restores {
		if restore := &f.Restores[i]; UseByRestore(restore).Bucket != "" {
			visit("Restore", restore.Namespace, restore.Name, UseByRestore(restore))
		}
	}
	for _, request := range f.Downloads {
		visit("DownloadRequest", request.Namespace, request.Name, UseByDownload(request))
	}
}
