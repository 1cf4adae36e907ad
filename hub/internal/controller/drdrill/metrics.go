package drdrill

import (
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/api/meta"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
)

var (
	byDrill = []string{"obj_namespace", "obj_name"}

	failed      = prometheus.NewDesc("lifeboat_drill_failed", "1 if the newest run that was not cancelled has failed, or the schedule is not valid.", byDrill, nil)
	lastSuccess = prometheus.NewDesc("lifeboat_drill_last_success_timestamp_seconds", "When the newest Completed run ended, or 0.", byDrill, nil)
	recovery    = prometheus.NewDesc("lifeboat_drill_recovery_seconds", "The recovery time of the newest run that was not cancelled.", byDrill, nil)
	dataAge     = prometheus.NewDesc("lifeboat_drill_data_age_seconds", "The age of the point that this run restored.", byDrill, nil)
)

func collect(out metrics.Series, drill *lifeboatv1.DRDrill) {
	for desc, value := range gauges(&drill.Status) {
		out.Gauge(desc, value, drill.Namespace, drill.Name)
	}
}

func gauges(status *lifeboatv1.DRDrillStatus) map[*prometheus.Desc]float64 {
	values := map[*prometheus.Desc]float64{failed: 0, lastSuccess: 0}
	if last := status.LastSuccessfulTime; last != nil {
		values[lastSuccess] = float64(last.Unix())
	}
	if meta.IsStatusConditionFalse(status.Conditions, lifeboatv1.ConditionReady) {
		values[failed] = 1
	}
	runs := append([]lifeboatv1.DrillRun{status.DrillRun}, status.Earlier...)
	at := slices.IndexFunc(runs, func(run lifeboatv1.DrillRun) bool { return run.Phase.Final() && run.Phase != lifeboatv1.PhaseCancelled })
	if at < 0 {
		return values
	}
	run := runs[at]
	if run.Phase != lifeboatv1.PhaseCompleted {
		values[failed] = 1
	}
	if run.RecoveryTime != nil {
		values[recovery] = run.RecoveryTime.Seconds()
	}
	if run.DataAge != nil {
		values[dataAge] = run.DataAge.Seconds()
	}
	return values
}
