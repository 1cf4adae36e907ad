package drplan

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
)

var applications = prometheus.NewDesc("lifeboat_plan_applications", "A DRPlan's applications, by their state.", []string{"obj_namespace", "obj_name", "state"}, nil)

func collector(cache client.Reader) prometheus.Collector {
	return metrics.Collector(func(ctx context.Context, out metrics.Series) {
		var plans lifeboatv1.DRPlanList
		if cache.List(ctx, &plans, client.UnsafeDisableDeepCopy) != nil {
			return
		}
		for _, plan := range plans.Items {
			counts := map[lifeboatv1.MoveState]float64{}
			for _, move := range plan.Status.Applications {
				counts[move.State]++
			}
			for state, n := range counts {
				out.Gauge(applications, n, plan.Namespace, plan.Name, string(state))
			}
		}
	}, applications)
}
