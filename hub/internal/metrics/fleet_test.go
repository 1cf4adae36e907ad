package metrics

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

const stored = `
buckets:
  east:
    metadata: {name: east}
    status:
      conditions: [{type: Ready, status: "True"}, {type: Scheduled, status: "False"}]
      chores: [{name: Retention, lastDone: "1970-01-01T00:01:00Z"}, {name: Maintenance, failure: denied}]
clusters:
  east:
    metadata: {name: east, annotations: {lifeboat.io/kubeconfig-secret: east}}
    status: {conditions: [{type: LifeboatAgentReady, status: "False"}, {type: ManagedClusterConditionAvailable, status: "True"}]}
  west:
    metadata: {name: west}
    status: {conditions: [{type: LifeboatAgentReady, status: "True"}]}
  burnt:
    metadata: {name: burnt}
    status: {conditions: [{type: LifeboatAgentReady, status: "False"}]}
  unserved:
    metadata: {name: unserved}
drClusters:
  burnt: {spec: {lost: true}}
applications:
- metadata: {namespace: shop, name: stuck}
  status: {phase: WaitForUser, protection: {run: {action: Failover, startTime: "1970-01-01T00:02:00.000000Z"}}}
- metadata: {namespace: shop, name: fresh}
  status: {conditions: [{type: PeerReady, status: "True"}], protection: {run: {startTime: "1970-01-01T00:02:00.000000Z"}}}
backups:
- {metadata: {namespace: shop}, status: {cluster: east, phase: PartiallyFailed, completionTime: "1970-01-01T00:04:00Z"}}
- {metadata: {namespace: shop}, status: {cluster: east, phase: Failed, completionTime: "1970-01-01T00:03:00Z"}}
- {metadata: {namespace: shop}, status: {cluster: east, phase: Cancelled, completionTime: "1970-01-01T00:05:00Z"}}
- {metadata: {namespace: shop}, status: {cluster: east, phase: Completed, completionTime: "1970-01-01T00:06:00Z"}}
- {metadata: {namespace: wiki, creationTimestamp: "1970-01-01T00:07:00Z"}, status: {phase: FailedValidation}}
`

const want = `lifeboat_action_start_timestamp_seconds [Failover stuck shop] 120
lifeboat_agent_ready [east direct] 0
lifeboat_agent_ready [west pull] 1
lifeboat_application_peer_ready [fresh shop] 1
lifeboat_application_peer_ready [stuck shop] 0
lifeboat_application_waits_for_user [fresh shop] 0
lifeboat_application_waits_for_user [stuck shop] 1
lifeboat_application_workloads_ready [fresh shop] 0
lifeboat_application_workloads_ready [stuck shop] 0
lifeboat_backup_last_failure_timestamp_seconds [ wiki] 420
lifeboat_backup_last_failure_timestamp_seconds [east shop] 240
lifeboat_bucket_chore_failing [east Maintenance] 1
lifeboat_bucket_chore_failing [east Retention] 0
lifeboat_bucket_chore_last_done_timestamp_seconds [east Retention] 60
lifeboat_bucket_keeper_ready [east] 0
lifeboat_bucket_ready [east] 1
lifeboat_link_up [east direct] 1
lifeboat_link_up [west pull] 0
`

func TestGaugesFollowTheStoredStatuses(t *testing.T) {
	var f fleet.Fleet
	if err := yaml.UnmarshalStrict([]byte(stored), &f); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, gather(t, &f, nil)); diff != "" {
		t.Error(diff)
	}
	if got := gather(t, nil, errors.New("the cache is not started")); got != "" {
		t.Errorf("with no cache: got %s", got)
	}
}

func gather(t *testing.T, f *fleet.Fleet, readErr error) string {
	return scrape(t, fleetCollector(func(context.Context) (*fleet.Fleet, error) { return f, readErr }))
}

func scrape(t *testing.T, collector prometheus.Collector) string {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(collector)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			var labels []string
			for _, label := range metric.GetLabel() {
				labels = append(labels, label.GetValue())
			}
			fmt.Fprintln(&text, family.GetName(), labels, metric.GetGauge().GetValue())
		}
	}
	return text.String()
}
