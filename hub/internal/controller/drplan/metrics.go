package drplan

import (
	"github.com/prometheus/client_golang/prometheus"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
)

var applications = prometheus.NewDesc("lifeboat_plan_applications", "A DRPlan's applications, by their state.", []string{"obj_namespace", "obj_name", "state"}, nil)

func collect(out metrics.Series, plan *lifeboatv1.DRPlan) {
	counts := map[lifeboatv1.MoveState]float64{}
	for _, move := range plan.Status.Applications {
		counts[move.State]++
	}
	for state, n := range counts {
		out.Gauge(applications, n, plan.Namespace, plan.Name, string(state))
	}
}
