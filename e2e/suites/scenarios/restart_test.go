package scenarios

import (
	"net/http"
	"time"

	. "github.com/onsi/gomega"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

func aFailoverSurvivesRestarts(s *scene) {
	safe := s.start()
	lift := s.stallPromotion(s, west)
	s.must(s.Failover(s.ctx, west))
	s.awaitGroup(west, ordered(dr.StepPromote))
	s.during(func() {
		lift()
		s.awaitGroup(west, done(dr.StepPromote))
		s.Consistently(s.pods).WithArguments(west).Should(BeEmpty(), "only the hub makes an epoch live")
	})
	s.await(app.Settled(dr.PhaseFailedOver))
	s.continues(west, safe)
	s.must(s.AwaitNoPods(s.ctx, east))
}

func aRelocationSurvivesRestarts(s *scene) {
	earlier := s.start()
	lift := s.stallRelocation()
	s.during(func() {
		lift()
		s.awaitGroup(east, done(dr.StepDrain))
	})
	s.relocated(west, earlier)
}

func replicationGoesOnWithoutTheHub(s *scene) {
	earlier := s.start()
	s.during(func() {
		stored, since := s.labStore(west).records(s), time.Now()
		s.awaitGroup(east, syncedAfter(since))
		s.Expect(s.labStore(west).records(s)).NotTo(Equal(stored))
	})
	s.await(app.Settled(dr.PhaseDeployed), app.SyncedAfter(time.Now()))
	s.undisturbed(earlier)
}

func metricsSurviveRestarts(s *scene) {
	s.failOver(west, s.start())
	s.relocate(east)
	took := map[dr.Action]float64{}
	for _, last := range s.await().Status.ActionTimes {
		took[last.Action] = last.Duration.Seconds()
	}
	gauges := And(
		HaveKeyWithValue("ramen_failover_time", took[dr.ActionFailover]),
		HaveKeyWithValue("ramen_relocate_time", took[dr.ActionRelocate]),
		Not(HaveKey("ramen_failback_time")),
		HaveKeyWithValue("ramen_workload_protection_status", 1.0),
		HaveKeyWithValue("ramen_last_sync_timestamp_seconds", BeNumerically(">=", s.await().CreationTimestamp.Unix())),
	)
	s.Expect(took).To(HaveEach(BeNumerically(">", 0)))
	s.Eventually(s.metrics).Should(And(gauges,
		HaveKeyWithValue("ramen_failover_histogram", BeNumerically(">=", 1)),
		HaveKeyWithValue("ramen_relocate_histogram", BeNumerically(">=", 1)),
	))
	s.during(func() {})
	s.Eventually(s.metrics).Should(gauges)
}

// metrics scrapes the hub for the application's gauges and the count of every histogram.
func (s *scene) metrics() (map[string]float64, error) {
	response, err := http.Get(s.Lab.MetricsURL(lab.Hub))
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	values := map[string]float64{}
	for name, family := range families {
		for _, metric := range family.GetMetric() {
			if metric.GetHistogram() != nil {
				values[name] = float64(metric.GetHistogram().GetSampleCount())
			}
			for _, label := range metric.GetLabel() {
				if label.GetName() == "obj_namespace" && label.GetValue() == s.Namespace {
					values[name] = metric.GetGauge().GetValue()
				}
			}
		}
	}
	return values, err
}
