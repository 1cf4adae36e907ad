package fleet

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// +kubebuilder:rbac:groups=lifeboat.io,resources=downloadrequests,verbs=get;list;watch

// UseByDownload lasts for as long as a cluster reads a backup or keeps its parts. A recovery point is read by a cluster that has its buckets already.
func UseByDownload(request *lifeboatv1.DownloadRequest) Use {
	if status := request.Status; status.Task != nil && status.Stored != nil {
		return Use{Bucket: status.Bucket, Cluster: status.Task.Cluster, ReadOnly: true}
	}
	return Use{}
}

// DownloadsOn lists the requests for which a cluster needs a bucket. They must not be changed.
func DownloadsOn(ctx context.Context, cache client.Reader, cluster string) ([]*lifeboatv1.DownloadRequest, error) {
	all, err := List[*lifeboatv1.DownloadRequest](ctx, cache, &lifeboatv1.DownloadRequestList{})
	return slices.DeleteFunc(all, func(request *lifeboatv1.DownloadRequest) bool { return UseByDownload(request).Cluster != cluster }), err
}

// downloaded names the namespaces whose keys a request for a backup needs: the backup's own, and that of the volume if it reads one.
func (f *Fleet) downloaded(request *lifeboatv1.DownloadRequest) []string {
	namespaces, spec := []string{request.Status.Stored.Namespace}, request.Spec
	ofVolume := spec.Type == lifeboatv1.ContentDirectory || spec.Type == lifeboatv1.ContentFile
	if tenant := f.tenant(request.Namespace); ofVolume && (tenant == "" || tenant == spec.Namespace) {
		namespaces = append(namespaces, spec.Namespace)
	}
	return namespaces
}

// Readers names the clusters that the hub may choose to read a backup, the best first: the backup's own, the bucket's keeper, and
// those that could be the keeper. It never sends a bucket's credentials to any other cluster by itself.
func (a Access) Readers(bucket *lifeboatv1.BackupBucket, source string) (clusters []string) {
	for _, cluster := range append([]string{source, KeeperOf(bucket)}, sets.List(a.MayKeep(bucket))...) {
		if cluster != "" && !slices.Contains(clusters, cluster) {
			clusters = append(clusters, cluster)
		}
	}
	return clusters
}
