package clusteragent

import (
	"testing"
	"time"

	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestAKlusterletIsJudgedByItsAnswers(t *testing.T) {
	var (
		unsent   = ocm.Delivery{}
		pending  = ocm.Delivery{Exists: true}
		applied  = ocm.Delivery{Exists: true, Answered: true}
		rejected = ocm.Delivery{Exists: true, Answered: true, Failure: "forbidden"}
	)
	type step struct {
		second   int64
		delivery ocm.Delivery
		receipts int64
		want     string
	}
	const up, silent = reasonApplying, reasonKlusterletSilent
	for name, test := range map[string]struct {
		before conditions.Condition
		steps  []step
	}{
		"nothing is claimed before the first answer": {steps: []step{{0, unsent, 0, ""}, {60, unsent, 0, ""}, {61, pending, 0, ""}, {62, applied, 0, up}}},
		"death and return":                           {steps: []step{{0, applied, 0, up}, {10, pending, 0, up}, {29, pending, 0, up}, {30, pending, 0, silent}, {99, applied, 0, up}}},
		"one that never answered":                    {steps: []step{{0, pending, 0, ""}, {20, pending, 0, silent}}},
		"a long queue is no silence":                 {steps: []step{{0, applied, 1, up}, {10, pending, 1, up}, {25, pending, 9, up}, {44, pending, 9, up}, {45, pending, 9, silent}}},
		"a deleted work is no progress":              {steps: []step{{0, pending, 9, ""}, {15, pending, 4, ""}, {20, pending, 4, silent}}},
		"a passing refusal":                          {steps: []step{{0, applied, 0, up}, {10, rejected, 0, up}, {12, applied, 0, up}, {40, applied, 0, up}}},
		"lost rights, and then death": {steps: []step{
			{0, rejected, 0, ""}, {20, rejected, 0, reasonRefused}, {30, pending, 0, reasonRefused}, {50, pending, 0, silent},
		}},
		"a restart of the hub revives none": {conditions.False(silent, "before"), []step{{0, pending, 0, silent}, {30, pending, 0, silent}}},
	} {
		t.Run(name, func(t *testing.T) {
			var b backlog
			got, seen := test.before, &observation{}
			for _, step := range test.steps {
				now := time.Unix(1e9+step.second, 0)
				seen.sent.Annotations = map[string]string{probeAnnotation: nextProbe(seen, now)}
				seen.delivery, seen.receipts = step.delivery, step.receipts
				b = b.next(seen, now)
				var recheck time.Duration
				if got, recheck = b.condition(got, seen, now); got.Reason != step.want || got.IsTrue() && recheck <= 0 {
					t.Fatalf("at %d s: got %v and a recheck in %v, want %q", step.second, got, recheck, step.want)
				}
			}
		})
	}
}

func TestTheNextProbeAwaitsTheAnswerToTheLast(t *testing.T) {
	const last = "2001-01-01T00:00:00Z"
	sent, _ := time.Parse(time.RFC3339, last)
	for name, test := range map[string]struct {
		answered, renewed bool
		after             time.Duration
	}{
		"not due":             {true, false, probeInterval - time.Second},
		"due":                 {true, true, probeInterval},
		"unanswered":          {false, false, time.Hour},
		"the clock fell back": {true, true, -time.Hour},
	} {
		seen := &observation{delivery: ocm.Delivery{Exists: true, Answered: test.answered}}
		seen.sent.Annotations = map[string]string{probeAnnotation: last}
		if got := nextProbe(seen, sent.Add(test.after)); (got != last) != test.renewed {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
