package main

import (
	"context"
	"fmt"
	"strings"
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
	command.Long = "Prints what would be lost, asks, and waits until the application runs. If the newest point is out of reach, it ends with the command that consents to another. " +
		"The same command again follows the same failover: it never moves the application back unless --to says so."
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
	o.to, o.point = strings.ToLower(strings.TrimSpace(o.to)), strings.ToLower(strings.TrimSpace(o.point))
	edit, err := application.RequestFailover(drpc, sites, o.to, dr.PointID(o.point))
	if err != nil {
		return refuse(drpc, err)
	}
	if edit.Moves() {
		if err := o.brief(s, drpc, sites, edit); err != nil {
			return err
		}
		// To name the point that the hub has offered is the consent.
		consented := application.FailingOverTo(drpc, edit.To) && application.Offered(drpc, dr.PointID(o.point))
		if err := s.confirm(ctx, o.yes || consented, fmt.Sprintf("Fail %s over to %s?", drpc.Name, edit.To)); err != nil {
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

// brief tells what the failover would do, or refuses one that can't succeed. One that is ordered already is never refused:
// its status is that of a move, and the standby may have found points that the hub does not list.
func (o *failoverOptions) brief(s *session, drpc *dr.DRPlacementControl, sites application.Sites, edit application.Edit) error {
	prospect, ordered := application.FailoverTo(drpc, sites, edit.To), application.FailingOverTo(drpc, edit.To)
	id := dr.PointID(o.point)
	point, wait := application.Listed(drpc, id), application.ProtectionWait(drpc)
	switch {
	case o.force:
	case point != nil && point.Damaged:
		return refuse(drpc, fmt.Errorf("no store has all the data of point %s: name another, or add --force", id))
	case ordered:
	case prospect.Possible == application.No:
		return refuse(drpc, fmt.Errorf("%s: to order it all the same, add --force", prospect.Why))
	case id != "" && point == nil:
		return fail(exitNotFound, "%s has no recovery point %q: see kubectl lifeboat describe -o wide", drpc.Name, id)
	}
	loss := application.LossAt(drpc, id, time.Now())
	expected := inWords(loss)
	if point == nil && application.Offered(drpc, id) {
		expected = "what the hub says below"
	}
	s.say("%s moves from %s to %s. Expected loss: %s.", drpc.Name, edit.From, edit.To, expected)
	if point != nil && point.NotCrashConsistent {
		s.say("Point %s is not crash-consistent, so files that were being written may be torn or missing.", id)
	}
	if prospect.Why != "" && !ordered {
		s.say("Take note: %s.", prospect.Why)
	}
	if wait != nil && wait.OnPerson {
		s.say("The hub says: %s", wait.Message)
	}
	if sites[edit.From].Heard && sites[edit.From].LinkFault == "" && isTrue(drpc, dr.ConditionAvailable) && !loss.Nothing && id == "" {
		s.say("Cluster %s still answers, and a relocate would lose nothing.", edit.From)
	}
	return nil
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
	return fmt.Sprintf("what was written after %s, %s ago%s", stamp(loss.After), loss, lateMark(loss))
}
