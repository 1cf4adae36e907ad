package metrics

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

var (
	lastVerification = prometheus.NewDesc("lifeboat_bucket_last_verification_timestamp_seconds", "When its last complete check began, or 0.", []string{"bucket"}, nil)
	bucketVerified   = prometheus.NewDesc("lifeboat_bucket_verified", "1 if its last check was complete and found no damage.", []string{"bucket"}, nil)
	damagedPoints    = prometheus.NewDesc("lifeboat_bucket_damaged_points", "Recovery points that are not whole in the bucket.", []string{"bucket"}, nil)
	backupDamaged    = prometheus.NewDesc("lifeboat_backup_damaged", "1 for a Backup that has lost data. Others have no series.", []string{"obj_namespace", "obj_name", "bucket"}, nil)
)

// SetupVerification adds the metrics of what the keepers find.
func SetupVerification(mgr manager.Manager) error {
	return errors.Join(
		RegisterEach(mgr.GetCache(), &lifeboatv1.BackupBucketList{}, collectVerification, lastVerification, bucketVerified, damagedPoints),
		RegisterEach(mgr.GetCache(), &lifeboatv1.BackupList{}, collectDamage, backupDamaged),
	)
}

func collectVerification(out Series, bucket *lifeboatv1.BackupBucket) {
	if bucket.Spec.IsVelero() {
		return // It is never checked, so its series would raise an alert for good.
	}
	var points int
	for _, lineage := range bucket.Status.Verification.DamagedPoints {
		points += len(lineage.Points)
	}
	out.Time(lastVerification, bucket.Status.Verification.Time, bucket.Name)
	out.Flag(bucketVerified, meta.IsStatusConditionTrue(bucket.Status.Conditions, lifeboatv1.ConditionVerified), bucket.Name)
	out.Gauge(damagedPoints, float64(points), bucket.Name)
}

func collectDamage(out Series, backup *lifeboatv1.Backup) {
	if backup.Damaged() {
		out.Gauge(backupDamaged, 1, backup.Namespace, backup.Name, backup.Spec.Bucket)
	}
}
