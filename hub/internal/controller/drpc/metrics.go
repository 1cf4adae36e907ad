package drpc

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

const collectTimeout = 5 * time.Second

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

// metrics reads its gauges from the stored statuses at each scrape, so they survive a restart and disappear with their
// objects.
type metrics struct {
	reader     client.Reader
	gauges     map[dr.Action]*prometheus.Desc
	histograms map[dr.Action]prometheus.Histogram
}

func newMetrics(reader client.Reader) *metrics {
	m := &metrics{reader: reader, gauges: map[dr.Action]*prometheus.Desc{}, histograms: map[dr.Action]prometheus.Histogram{}}
	for _, action := range []dr.Action{dr.ActionFailover, dr.ActionFailback, dr.ActionRelocate} {
		name := strings.ToLower(string(action))
		m.gauges[action] = objectGauge("ramen_"+name+"_time", "Seconds that the last "+name+" took until the placement named its target.")
		m.histograms[action] = prometheus.NewHistogram(prometheus.HistogramOpts{
			Name:    "ramen_" + name + "_histogram",
			Help:    "Seconds that each " + name + " took until the placement named its target.",
			Buckets: prometheus.ExponentialBuckets(1, 2, 12),
		})
	}
	return m
}

func (m *metrics) observe(finished dr.ActionTime) {
	m.histograms[finished.Action].Observe(finished.Duration.Seconds())
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{syncTime, syncDuration, syncBytes, protection, policyInterval} {
		out <- desc
	}
	for action, desc := range m.gauges {
		out <- desc
		m.histograms[action].Describe(out)
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, histogram := range m.histograms {
		out <- histogram
	}
	ctx, cancel := context.WithTimeout(context.Background(), collectTimeout)
	defer cancel()
	var (
		drpcs    dr.DRPlacementControlList
		policies dr.DRPolicyList
	)
	for _, list := range []client.ObjectList{&drpcs, &policies} {
		if m.reader.List(ctx, list, client.UnsafeDisableDeepCopy) != nil {
			return // The cache has not started. Zeros would raise false alarms.
		}
	}
	for i := range drpcs.Items {
		m.collectObject(out, &drpcs.Items[i])
	}
	for _, policy := range policies.Items {
		out <- prometheus.MustNewConstMetric(policyInterval, prometheus.GaugeValue, policy.Spec.SchedulingInterval.Duration().Seconds(), policy.Name)
	}
}

func (m *metrics) collectObject(out chan<- prometheus.Metric, drpc *dr.DRPlacementControl) {
	status := drpc.Status
	var interval dr.Interval
	if status.Protection != nil {
		interval = status.Protection.Replication.SchedulingInterval
	}
	gauge := func(desc *prometheus.Desc, value float64) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value,
			"DRPlacementControl", drpc.Name, drpc.Namespace, drpc.Spec.DRPolicyRef.Name, string(interval))
	}
	if meta.IsStatusConditionTrue(status.Conditions, dr.ConditionProtected) {
		gauge(protection, 1)
	} else {
		gauge(protection, 0)
	}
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
		if desc, known := m.gauges[last.Action]; known {
			gauge(desc, last.Duration.Seconds())
		}
	}
}
