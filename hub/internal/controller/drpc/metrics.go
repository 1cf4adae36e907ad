package drpc

import (
	"errors"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
)

var objectLabels = []string{"obj_type", "obj_name", "obj_namespace", "policyname", "scheduling_interval"}

func objectGauge(name, help string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, objectLabels, nil)
}

var (
	syncTime     = objectGauge("ramen_last_sync_timestamp_seconds", "Capture time of the newest point that is whole off the primary's site.")
	syncDuration = objectGauge("ramen_last_sync_duration_seconds", "How long that point took to sync.")
	syncBytes    = objectGauge("ramen_last_sync_data_bytes", "How much data that point moved.")
	protection   = objectGauge("ramen_workload_protection_status", "1 if the condition Protected is True, else 0.")

	policyInterval = prometheus.NewDesc("ramen_policy_schedule_interval_seconds", "A DRPolicy's interval.", []string{"policyname"}, nil)
)

var actionTime = map[dr.Action]*prometheus.Desc{
	dr.ActionFailover: objectGauge("ramen_failover_time", "Seconds that the last failover took until the placement named its target."),
	dr.ActionFailback: objectGauge("ramen_failback_time", "Seconds that the last failback took until the placement named its target."),
	dr.ActionRelocate: objectGauge("ramen_relocate_time", "Seconds that the last relocate took until the placement named its target."),
}

func newActionDurations() map[dr.Action]prometheus.Histogram {
	histograms := map[dr.Action]prometheus.Histogram{}
	for action := range actionTime {
		name := strings.ToLower(string(action))
		histograms[action] = prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "ramen_" + name + "_histogram",
			Help:    "Seconds that each " + name + " took until the placement named its target.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 12),
		})
	}
	return histograms
}

func registerMetrics(cache client.Reader, durations map[dr.Action]prometheus.Histogram) (err error) {
	gauges := []*prometheus.Desc{syncTime, syncDuration, syncBytes, protection}
	for action, histogram := range durations {
		gauges = append(gauges, actionTime[action])
		err = errors.Join(err, ctrlmetrics.Registry.Register(histogram))
	}
	return errors.Join(err,
		metrics.RegisterEach(cache, &dr.DRPlacementControlList{}, collectApplication, gauges...),
		metrics.RegisterEach(cache, &dr.DRPolicyList{}, collectPolicy, policyInterval))
}

func collectPolicy(out metrics.Series, policy *dr.DRPolicy) {
	out.Gauge(policyInterval, policy.Spec.SchedulingInterval.Duration().Seconds(), policy.Name)
}

func collectApplication(out metrics.Series, drpc *dr.DRPlacementControl) {
	status := drpc.Status
	var interval dr.Interval
	if status.Protection != nil {
		interval = status.Protection.Replication.SchedulingInterval
	}
	labels := []string{"DRPlacementControl", drpc.Name, drpc.Namespace, drpc.PolicyInForce(), string(interval)}
	gauge := func(desc *prometheus.Desc, value float64) { out.Gauge(desc, value, labels...) }
	out.Flag(protection, meta.IsStatusConditionTrue(status.Conditions, dr.ConditionProtected), labels...)
	if status.LastGroupSyncTime != nil {
		gauge(syncTime, float64(status.LastGroupSyncTime.Unix()))
	}
	if status.LastGroupSyncDuration != nil {
		gauge(syncDuration, status.LastGroupSyncDuration.Seconds())
	}
	if status.LastGroupSyncBytes != nil {
		gauge(syncBytes, float64(*status.LastGroupSyncBytes))
	}
	for _, last := range status.ActionTimes {
		if desc, known := actionTime[last.Action]; known {
			gauge(desc, last.Duration.Seconds())
		}
	}
}
