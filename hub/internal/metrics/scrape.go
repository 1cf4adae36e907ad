// Package metrics serves metrics that are read from the stored statuses at each
// scrape, so that they outlast a restart and go with their objects.
package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

const timeout = 5 * time.Second

// Collector returns a collector of the described metrics. While the cache
// can't list, read must send nothing: a zero would raise false alarms.
func Collector(read func(context.Context, Series), descs ...*prometheus.Desc) prometheus.Collector {
	return collector{read, descs}
}

// RegisterEach serves the described metrics, which read sends for each object of the list's kind.
func RegisterEach[O client.Object](cache client.Reader, kind client.ObjectList, read func(Series, O), descs ...*prometheus.Desc) error {
	return ctrlmetrics.Registry.Register(Collector(func(ctx context.Context, out Series) {
		objects, _ := fleet.List[O](ctx, cache, kind) // There are none while the cache can't list.
		for _, object := range objects {
			read(out, object)
		}
	}, descs...))
}

type collector struct {
	read  func(context.Context, Series)
	descs []*prometheus.Desc
}

func (c collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	c.read(ctx, out)
}

// Series takes the values of one scrape.
type Series chan<- prometheus.Metric

// Gauge sends a value.
func (s Series) Gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

// Counter sends a total.
func (s Series) Counter(desc *prometheus.Desc, total int64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(total), labels...)
}

// Flag sends 1 or 0.
func (s Series) Flag(desc *prometheus.Desc, set bool, labels ...string) {
	var value float64
	if set {
		value = 1
	}
	s.Gauge(desc, value, labels...)
}

// Time sends Unix seconds, or 0 for no time.
func (s Series) Time(desc *prometheus.Desc, at *metav1.Time, labels ...string) {
	var seconds int64
	if at != nil {
		seconds = at.Unix()
	}
	s.Gauge(desc, float64(seconds), labels...)
}
