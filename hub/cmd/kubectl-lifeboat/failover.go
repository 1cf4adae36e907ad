package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

type failoverOptions struct {
	waiting
	to, point  string
	yes, force bool
}

func newFailoverCommand(p plugin) *cobra.Command {
	var o failoverOptions
	command := applications.verb(p, "failover APPLICATION", "Start an application on its standby, without its primary's help", o.run)
	command.Long = "Prints what would be lost, and asks. The same command again follows the same failover: it never moves the application back unless --to says so."
	command.Example = "kubectl lifeboat failover wiki --to west"
	clusters.bind(p, command, &o.to, "to", "The cluster to move to (default: the first standby that answers)")
	command.Flags().StringVar(&o.point, "point", "", "A recovery point that describe lists (default: the newest)")
	command.Flags().BoolVar(&o.force, "force", false, "Order it even if it can't succeed now. It then happens once it can")
	bindYes(command, &o.yes)
	o.bind(command, actionTimeout)
	return command
}

func (o *failoverOptions) run(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
	sites, err := s.sites(ctx)
	if err != nil {
		return err
	}
	edit, err := application.RequestFailover(drpc, sites, o.to, dr.PointID(o.point))
	if err != nil {
		return refuse(drpc, err)
	}
	if edit.Moves() {
		if err := o.brief(s, drpc, sites, edit); err != nil {
			return err
		}
		if err := s.confirm(ctx, o.yes, fmt.Sprintf("Fail %s over to %s?", drpc.Name, edit.To)); err != nil {
			return err
		}
		if err := o.releasePoint(ctx, s, drpc, edit); err != nil {
			return err
		}
		if err := s.order(ctx, drpc, edit.From, edit.Spec); err != nil {
			return err
		}
	}
	return s.followMove(ctx, o.waiting, drpc, edit)
}

// brief tells what the failover would do, or refuses one that can't succeed.
func (o *failoverOptions) brief(s *session, drpc *dr.DRPlacementControl, sites application.Sites, edit application.Edit) error {
	prospect := application.FailoverTo(drpc, sites, edit.To)
	if prospect.Possible == application.No && !o.force {
		return refuse(drpc, fmt.Errorf("%s: to order it all the same, add --force", prospect.Why))
	}
	loss, err := o.loss(drpc)
	if err != nil {
		return err
	}
	s.say("%s moves from %s to %s. Expected loss: %s.", drpc.Name, edit.From, edit.To, inWords(loss))
	if prospect.Why != "" {
		s.say("It may have to wait: %s.", prospect.Why)
	}
	if wait := application.WaitOf(drpc); wait != nil && wait.OnPerson {
		s.say("The hub says: %s.", wait.Message)
	}
	if sites[edit.From].Heard && sites[edit.From].LinkFault == "" && isTrue(drpc, dr.ConditionAvailable) && !loss.Nothing && o.point == "" {
		s.say("Cluster %s still answers, and a relocate would lose nothing.", edit.From)
	}
	return nil
}

func (o *failoverOptions) loss(drpc *dr.DRPlacementControl) (application.Loss, error) {
	point := dr.PointID(o.point)
	if point != "" && application.Listed(drpc, point) == nil && !o.force {
		return application.Loss{}, fail(exitNotFound, "%s has no recovery point %q: see kubectl lifeboat describe -o wide", drpc.Name, point)
	}
	return application.LossAt(drpc, point, time.Now()), nil
}

// releasePoint lets a recovery point be used a second time. The hub refuses one that has stayed in the spec since the last
// failover, so it is cleared first.
func (o *failoverOptions) releasePoint(ctx context.Context, s *session, drpc *dr.DRPlacementControl, edit application.Edit) error {
	if o.point == "" || drpc.Status.Protection.UsedRecoveryPoint != dr.PointID(o.point) {
		return nil
	}
	if err := s.order(ctx, drpc, edit.From, application.Stay(drpc)); err != nil {
		return err
	}
	_, seen := applications.await(ctx, s, o.timeout, drpc, "", func(drpc *dr.DRPlacementControl) observation {
		if drpc.Status.ObservedGeneration == drpc.Generation {
			return observation{result: "released"}
		}
		return observation{step: "clearing the last failover's point, before this failover is ordered"}
	})
	return seen.err
}

func inWords(loss application.Loss) string {
	switch {
	case loss.After == nil:
		return loss.String()
	case loss.Successors:
		return "ALL that was written on any later primary than this point's, and whatever else was written after " + stamp(loss.After)
	}
	return fmt.Sprintf("what was written after %s, %s ago", stamp(loss.After), loss)
}

// shortfall tells of a failover that had to take an older point than the newest, as when a store is down.
func shortfall(before, after *dr.DRPlacementControl) []string {
	live := after.Status.Protection.Live
	base := cmp.Or(application.Listed(after, live.BasePoint), application.Listed(before, live.BasePoint))
	if live.Cause != dr.CauseFailover || after.Spec.RecoveryPoint != "" || base == nil || !base.CaptureTime.Before(before.Status.LastGroupSyncTime) {
		return nil
	}
	return []string{"it lost more than expected, since the newest point was out of reach: it started from that of " + stamp(&base.CaptureTime)}
}
