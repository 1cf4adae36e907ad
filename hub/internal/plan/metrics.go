package plan

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

const collectTimeout = 5 * time.Second

var applications = prometheus.NewDesc("lifeboat_plan_applications", "A DRPlan's applications, by their state.", []string{"obj_namespace", "obj_name", "state"}, nil)

// collector reads the stored plans at each scrape.
type collector struct{ cache client.Reader }

func (collector) Describe(out chan<- *prometheus.Desc) { out <- applications }

func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), collectTimeout)
	defer cancel()
	var plans lifeboatv1.DRPlanList
	if c.cache.List(ctx, &plans, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	for _, plan := range plans.Items {
		counts := map[lifeboatv1.MoveState]float64{}
		for _, move := range plan.Status.Applications {
			counts[move.State]++
		}
		for state, n := range counts {
			out <- prometheus.MustNewConstMetric(applications, prometheus.GaugeValue, n, plan.Namespace, plan.Name, string(state))
		}
	}
}
