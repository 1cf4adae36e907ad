package main

import (
	"context"
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/history"
	"github.com/lifeboat-dr/lifeboat/e2e/chaos/record"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
)

var (
	available = app.IsTrue(dr.ConditionAvailable)
	peerReady = app.IsTrue(dr.ConditionPeerReady)
	// standingBy means that no action is under way.
	standingBy = app.All(available, peerReady, app.At(dr.ProgressionCompleted))
)

// operate moves one application about. Some actions get their time, and some are overturned in mid-course.
func (c *campaign) operate(ctx context.Context, s *subject) {
	d := s.dice
	for pause(ctx, d.between(0, 2*time.Second)); c.stormy(ctx); {
		drpc := c.tend(ctx, s)
		if drpc != nil && s.evicted == "" && meets(drpc, standingBy) && d.oneIn(4) {
			c.deleteNamespace(ctx, s, liveSite(drpc))
			continue
		}
		if drpc == nil || s.evicted != "" || c.move(ctx, s, s.choose(drpc), other(liveSite(drpc))) != nil {
			pause(ctx, lookEvery)
			continue
		}
		if d.oneIn(4) {
			pause(ctx, d.between(0, 1500*time.Millisecond))
			continue
		}
		goal := pick(d, []app.Goal{available, standingBy, standingBy})
		within(ctx, d.between(5*time.Second, 45*time.Second), func() bool { return !c.stormy(ctx) || meets(c.tend(ctx, s), goal) })
		pause(ctx, d.between(0, time.Second))
	}
}

// choose always changes the spec.
func (s *subject) choose(drpc *dr.DRPlacementControl) history.Verb {
	switch target := record.Target(drpc); {
	case target == "" || target == liveSite(drpc):
		return pick(s.dice, []history.Verb{history.Failover, history.Relocate})
	case drpc.Spec.Action == dr.ActionFailover:
		return pick(s.dice, []history.Verb{history.Withdraw, history.Withdraw, history.Relocate})
	default:
		return pick(s.dice, []history.Verb{history.Withdraw, history.Failover})
	}
}

func (c *campaign) move(ctx context.Context, s *subject, verb history.Verb, to string) error {
	action := history.Action{App: s.Name, Verb: verb, Site: to}
	if verb == history.Withdraw {
		action.Site = ""
	}
	return c.request(ctx, action, s.ask(verb, to))
}

// ask also removes the point that an earlier failover was given, as the plugin does.
func (s *subject) ask(verb history.Verb, to string) func(context.Context) error {
	return func(ctx context.Context) error {
		return s.Edit(ctx, func(spec *dr.DRPlacementControlSpec) {
			switch spec.Action, spec.RecoveryPoint = "", ""; verb {
			case history.Failover:
				spec.Action, spec.FailoverCluster = dr.ActionFailover, to
			case history.Relocate:
				spec.Action, spec.PreferredCluster = dr.ActionRelocate, to
			}
		})
	}
}

// look is nil while the hub is away, or does not know where the application is.
func (s *subject) look(ctx context.Context) *dr.DRPlacementControl {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	drpc, err := s.DRPC(ctx)
	if err != nil || drpc.Status.Protection == nil || drpc.Status.Protection.Live == nil {
		return nil
	}
	return drpc
}

func liveSite(drpc *dr.DRPlacementControl) string { return drpc.Status.Protection.Live.Cluster }

func meets(drpc *dr.DRPlacementControl, goal app.Goal) bool {
	return drpc != nil && drpc.Status.ObservedGeneration == drpc.Generation && goal.Holds(&drpc.Status)
}
