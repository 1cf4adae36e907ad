package hubsave

import (
	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

var (
	hubSaved = prometheus.NewDesc("lifeboat_bucket_hub_saved", "1 if the bucket holds the hub's objects as they are. One that takes no saves has no series.", []string{"bucket"}, nil)
	lastSave = prometheus.NewDesc("lifeboat_bucket_hub_save_timestamp_seconds", "When the hub read the objects of the bucket's newest save, or 0.", []string{"bucket"}, nil)
)

func registerMetrics(cache client.Reader) error {
	return metrics.RegisterEach(cache, &lifeboatv1.BackupBucketList{}, func(out metrics.Series, bucket *lifeboatv1.BackupBucket) {
		saved := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionHubSaved)
		if saved.IsZero() {
			return
		}
		var taken *metav1.Time
		if stored := bucket.Status.HubSave.Stored; stored != nil {
			taken = &metav1.Time{Time: stored.Time.Time}
		}
		out.Flag(hubSaved, saved.IsTrue(), bucket.Name)
		out.Time(lastSave, taken, bucket.Name)
	}, hubSaved, lastSave)
}
