package downloadrequest

import (
	"context"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/validation"
)

// reader is a cluster that could answer, with the bucket that it would begin with.
type reader struct {
	cluster, bucket string
	// refusal says why it may not.
	refusal string
}

// assign validates a request, and gives it to the first cluster that is alive and may read its source.
func (r *reconciler) assign(ctx context.Context, request *lifeboatv1.DownloadRequest, now time.Time) error {
	status, faults := &request.Status, validation.Download(request.Spec, validation.Tenant(r.admins, request.Namespace))
	if len(faults) > 0 {
		return refuse(request, faults, nil, now)
	}
	find := r.readersOfBackup
	if request.Spec.DRPCName != "" {
		find = r.readersOfPoint
	}
	readers, err := find(ctx, request, &faults)
	if len(faults) > 0 || err != nil {
		return refuse(request, faults, err, now)
	}
	var causes []string
	for _, candidate := range readers {
		cause, err := r.obstacle(ctx, status, candidate)
		if err != nil {
			return err
		}
		if cause == "" {
			status.Run = lifeboatv1.Run{Phase: lifeboatv1.PhaseReadyToStart}
			status.Bucket, status.Task = candidate.bucket, agenttask.Reference(candidate.cluster, "download", request)
			return nil
		}
		causes = append(causes, candidate.cluster+": "+cause)
	}
	causes = append(causes, "wait for a cluster that may use the bucket, or name one in spec.cluster (--via)")
	agenttask.End(&status.Run, lifeboatv1.PhaseFailed, "No cluster can read it now. "+strings.Join(causes, "; "), now)
	return nil
}

// obstacle says why a cluster can't be asked, or is empty.
func (r *reconciler) obstacle(ctx context.Context, status *lifeboatv1.DownloadRequestStatus, candidate reader) (string, error) {
	if i := slices.IndexFunc(status.PassedOver, func(c lifeboatv1.PassedOverCluster) bool { return c.Name == candidate.cluster }); i >= 0 {
		return status.PassedOver[i].Reason, nil
	}
	site, err := r.tasks.Site(ctx, candidate.cluster)
	if cause := unusable(site); cause != "" || err != nil {
		return cause, err
	}
	return candidate.refusal, nil
}

// readersOfBackup also binds the request to the backup's data.
func (r *reconciler) readersOfBackup(ctx context.Context, request *lifeboatv1.DownloadRequest, faults *validation.Faults) (readers []reader, _ error) {
	backup, err := r.backup(ctx, request, faults)
	if backup == nil || len(*faults) > 0 {
		return nil, err
	}
	f, err := fleet.Read(ctx, r.hub)
	if err != nil {
		return nil, err
	}
	bucket, access := f.Buckets[backup.Spec.Bucket], f.Access()
	if bucket == nil {
		faults.Add("spec.backupName", "its BackupBucket %s does not exist: create that again", backup.Spec.Bucket)
		return nil, nil
	}
	tenant, use := validation.Tenant(r.admins, request.Namespace), fleet.Use{Bucket: bucket.Name, ReadOnly: true}
	if refusal := access.Refusal(bucket, use, tenant); refusal != "" {
		faults.Add("spec.backupName", "%s", refusal)
	}
	clusters := []string{request.Spec.Cluster}
	if request.Spec.Cluster == "" {
		clusters = access.Readers(bucket, backup.Status.Cluster)
	}
	for _, use.Cluster = range clusters {
		readers = append(readers, reader{use.Cluster, bucket.Name, access.Refusal(bucket, use, tenant)})
	}
	request.Status.Stored = backup.Status.Stored
	return readers, nil
}

// backup finds the Backup by the very rules by which a Restore in the request's namespace would.
func (r *reconciler) backup(ctx context.Context, request *lifeboatv1.DownloadRequest, faults *validation.Faults) (*lifeboatv1.Backup, error) {
	restore := &lifeboatv1.Restore{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace}}
	restore.Spec.BackupName, restore.Spec.BackupNamespace = request.Spec.BackupName, request.Spec.BackupNamespace
	if validation.FromPlatform(r.admins, restore) {
		return faults.PlatformBackupOf(ctx, r.live, r.hub, r.admins, restore)
	}
	backup, err := faults.BackupOf(ctx, r.live, restore)
	switch {
	case backup == nil:
	case !backup.Status.Phase.Final():
		faults.Add("spec.backupName", "Backup %s has not ended: wait for that", backup.Name)
	default:
		*faults = append(*faults, validation.Source(backup, validation.Tenant(r.admins, request.Namespace))...)
	}
	return backup, err
}

// readersOfPoint are the application's own clusters, which have its buckets and keys. The primary comes first.
func (r *reconciler) readersOfPoint(ctx context.Context, request *lifeboatv1.DownloadRequest, faults *validation.Faults) (readers []reader, _ error) {
	application, err := r.application(ctx, request, faults)
	if application == nil {
		return nil, err
	}
	protection, named := application.Status.Protection, request.Spec.Cluster
	for _, member := range protection.Clusters {
		switch candidate := (reader{cluster: member.Name, bucket: member.S3ProfileName}); {
		case named != "" && named != member.Name:
		case member.Name == protection.Live.Cluster:
			readers = slices.Insert(readers, 0, candidate)
		default:
			readers = append(readers, candidate)
		}
	}
	if len(readers) == 0 {
		faults.Add("spec.cluster", "only the application's own clusters read its points: choose from %s", strings.Join(dr.ClusterNames(protection.Clusters), ", "))
	}
	return readers, nil
}

// application is nil if that is a fault. Otherwise it has a live epoch.
func (r *reconciler) application(ctx context.Context, request *lifeboatv1.DownloadRequest, faults *validation.Faults) (*dr.DRPlacementControl, error) {
	application, name := &dr.DRPlacementControl{}, request.Spec.DRPCName
	err := r.live.Get(ctx, client.ObjectKey{Namespace: request.Namespace, Name: name}, application)
	switch tenant := validation.Tenant(r.admins, request.Namespace); {
	case apierrors.IsNotFound(err):
		faults.Add("spec.drpcName", "DRPlacementControl %s does not exist: correct the name", name)
	case err != nil:
		return nil, err
	case application.Status.Protection == nil || application.Status.Protection.Live == nil:
		faults.Add("spec.drpcName", "%s has no recovery point yet: see kubectl lifeboat describe %[1]s", name)
	case tenant != "" && application.GroupNamespace() != tenant:
		faults.Add("spec.drpcName", "its points are those of namespace %s, which only an admin namespace reaches", application.GroupNamespace())
	default:
		return application, nil
	}
	return nil, nil
}

// pointOf says where a point lies, for a cluster whose own bucket is first.
func pointOf(application *dr.DRPlacementControl, id, first string) *lifeboatv1.StoredPoint {
	protection := application.Status.Protection
	point := &lifeboatv1.StoredPoint{
		Namespace: application.GroupNamespace(), Name: application.Name, Lineage: protection.Lineage, Buckets: []string{first},
		EpochNumber: protection.Live.Epoch.Number, EpochID: protection.Live.Epoch.ID, BasePoint: string(protection.Live.BasePoint),
	}
	if id == lifeboatv1.LatestPoint {
		point.NewestKnown = string(protection.LastSync)
	} else {
		point.ID = id
	}
	for _, member := range protection.Clusters {
		if !slices.Contains(point.Buckets, member.S3ProfileName) {
			point.Buckets = append(point.Buckets, member.S3ProfileName)
		}
	}
	return point
}
