package main

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestAMoveEndsOnceTrafficHasFollowed(t *testing.T) {
	published, refused := conditions.True("Published", "done"), conditions.Stalled(dr.ReasonWebhookFailed, "it answered 500")
	for name, test := range map[string]struct {
		cluster   string
		condition conditions.Condition
		after     time.Duration
		want      string
	}{
		"it has followed":           {"west", published, 0, "^result: shop moved"},
		"the hub has yet to look":   {"east", published, time.Hour, "step: shop runs on west"},
		"the receiver is slow":      {"west", conditions.Unknown("Publishing", "calling"), time.Hour, "step: shop runs on west.*calling"},
		"a fault that may yet pass": {"west", refused, time.Second, "step: shop runs on west.*500"},
		"a fault that lasts":        {"west", refused, application.TrafficFaultTimeout, "error: shop moved to west and runs there, but its traffic.*WebhookFailed.*500"},
	} {
		drpc, now := &dr.DRPlacementControl{}, time.Unix(1e9, 0)
		drpc.Name, drpc.Spec.Traffic, drpc.Status.Traffic = "shop", &dr.Traffic{}, &dr.TrafficStatus{Cluster: test.cluster}
		test.condition.Set(&drpc.Status.Conditions, dr.ConditionTrafficPublished, 1)
		look := untilRouted("west", func() time.Time { return now }, func(*dr.DRPlacementControl) observation { return observation{result: "shop moved to west"} })
		now = now.Add(test.after)
		seen := look(drpc)
		NewWithT(t).Expect(fmt.Sprintf("result: %s, step: %s, error: %v", seen.result, seen.step, seen.err)).To(MatchRegexp(test.want), name)
	}
}
