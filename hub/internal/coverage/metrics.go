package coverage

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
)

var (
	byProtection = []string{"cluster", "protection"}

	namespacesMetric = prometheus.NewDesc("lifeboat_coverage_namespaces", "A cluster's namespaces, by their protection.", byProtection, nil)
	claimsMetric     = prometheus.NewDesc("lifeboat_coverage_pvcs", "A cluster's PVCs, by their protection. Unknown also counts 1 for a cluster that has not listed them all.", byProtection, nil)
)

// SetupMetrics adds the counts to the manager's metrics.
func SetupMetrics(mgr manager.Manager) error {
	return ctrlmetrics.Registry.Register(metrics.Collector(func(ctx context.Context, out metrics.Series) {
		f, err := Read(ctx, mgr.GetCache())
		if err != nil {
			return
		}
		type series struct {
			desc       *prometheus.Desc
			cluster    string
			protection Protection
		}
		counts := map[series]float64{}
		for _, row := range f.Rows() {
			desc := claimsMetric
			if row.IsNamespace() {
				desc = namespacesMetric
			}
			counts[series{desc, row.Cluster, row.Protection}]++
		}
		for cluster := range f.Clusters {
			for _, protection := range Protections {
				for _, desc := range []*prometheus.Desc{namespacesMetric, claimsMetric} {
					out.Gauge(desc, counts[series{desc, cluster, protection}], cluster, string(protection))
				}
			}
		}
	}, namespacesMetric, claimsMetric))
}
