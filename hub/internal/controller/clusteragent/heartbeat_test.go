package clusteragent

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestTheHeartbeatIsJudgedByTheHubsClock(t *testing.T) {
	const unread, absent = -1, 0
	type step struct {
		second, beat int64
		linkDown     bool
		want         string
	}
	ready, silent := conditions.True(reasonAlive, "before"), conditions.False(reasonSilent, "before")
	for name, test := range map[string]struct {
		before conditions.Condition
		steps  []step
	}{
		"a new agent is ready at its first beat": {steps: []step{{0, absent, false, reasonAwaited}, {1, 7, false, reasonAlive}}},
		"an old beat proves nothing":             {steps: []step{{0, unread, false, reasonAwaited}, {1, 7, false, reasonAwaited}, {20, 7, false, reasonSilent}}},
		"silence and return": {steps: []step{
			{0, 7, false, reasonAwaited}, {5, 8, false, reasonAlive}, {24, 8, false, reasonAlive}, {25, 8, false, reasonSilent}, {90, 9, false, reasonAlive},
		}},
		"a spoke's clock may run backwards": {steps: []step{{0, 9, false, reasonAwaited}, {30, 3, false, reasonAlive}}},
		"an unreadable view is no beat":     {ready, []step{{0, 7, false, reasonAlive}, {19, unread, false, reasonAlive}, {21, 7, false, reasonSilent}}},
		"a restart keeps a ready agent":     {ready, []step{{0, 7, false, reasonAlive}, {4, 8, false, reasonAlive}, {23, 8, false, reasonAlive}}},
		"a restart keeps a silent one":      {silent, []step{{0, 7, false, reasonSilent}}},
		"a link that is back needs a beat": {ready, []step{
			{0, 7, false, reasonAlive}, {1, 8, false, reasonAlive}, {2, 8, true, reasonLinkDown}, {3, 8, false, reasonSilent}, {4, 9, false, reasonAlive},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			var p heartbeat
			cluster := &clusterv1.ManagedCluster{}
			test.before.Set(&cluster.Status.Conditions, lifeboatv1.ConditionAgentReady, 1)
			for _, step := range test.steps {
				now, seen := time.Unix(1e9+step.second, 0), &observation{}
				if step.beat == absent {
					seen.answer.State = ocm.Absent
				} else if step.beat != unread {
					seen.answer.State, seen.reported.Status.Heartbeat = ocm.Present, &metav1.MicroTime{Time: time.Unix(step.beat, 0)}
				}
				p = p.next(seen, step.linkDown, now)
				got, recheck := agentCondition(p, cluster, seen, now)
				if got.Reason != step.want || (got.Status != metav1.ConditionFalse) != (recheck > 0) {
					t.Fatalf("at %d s: got %v and a recheck in %v, want %s", step.second, got, recheck, step.want)
				}
				got.Set(&cluster.Status.Conditions, lifeboatv1.ConditionAgentReady, 1)
			}
		})
	}
}
