package main

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/record"
)

// deleteNamespace deletes the application's namespace on its standby, or on its primary if a failover can bring it back.
// That rules out a GitOps tool, which would deploy it afresh, and a mirror, which the storage ends with its primary.
func (c *campaign) deleteNamespace(ctx context.Context, s *subject, live string) {
	action, step := history.Action{App: s.Name, Verb: history.DeleteStandby, Site: other(live)}, dr.StepStandby
	if !s.ByGitOps() && s.StorageClass != mirrored && s.dice.oneIn(2) {
		action.Verb, action.Site, step = history.DeletePrimary, live, dr.StepServe
	}
	// One that fails changes nothing, unless only its answer was lost. So it counts once it has been sent.
	err := c.request(ctx, action, func(ctx context.Context) error {
		var group dr.VolumeReplicationGroup
		if err := s.Client(action.Site).Get(ctx, s.Group(), &group); err != nil || group.Spec.Order.Step != step {
			return errors.Join(err, errors.New("the site does not confirm the hub's status, which may be an old copy"))
		}
		_ = s.Client(action.Site).Delete(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Namespace}})
		return nil
	})
	if err == nil && action.Verb == history.DeletePrimary {
		s.evicted = live
	}
	pause(ctx, s.dice.between(0, 4*time.Second))
}

// afterEviction fails over from a site on which the namespace was deleted, and insists on that even to a restored hub.
func (s *subject) afterEviction(drpc *dr.DRPlacementControl) *remedy {
	switch to := other(s.evicted); {
	case s.evicted == "":
	case liveSite(drpc) == to && meets(drpc, standingBy):
		s.evicted = ""
	case drpc.Spec.Action != dr.ActionFailover || record.Target(drpc) != to:
		return &remedy{note: "fail over from the deleted namespace", do: s.ask(history.Failover, to)}
	}
	return nil
}
