package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drplan"
)

type evacuateOptions struct {
	waiting
	name                   string
	spec                   lifeboatv1.DRPlanSpec
	selector               selectorFlag
	waves                  []string
	failover, carryOn, yes bool
}

func newEvacuateCommand(p plugin) *cobra.Command {
	var o evacuateOptions
	command := &cobra.Command{
		Use: "evacuate CLUSTER", Short: "Move every application off a cluster",
		Long: "Lists what would move, asks, and then creates and follows a DRPlan. It relocates, unless --failover is given. " +
			"The plan is made in " + deploy.Namespace + " and covers every namespace, unless --namespace names a tenant's. " +
			"The hub carries it out whether or not this command goes on. It ends with a report, which report plan prints again.",
		Example: "kubectl lifeboat evacuate east --failover --wave tier=database --wave tier=backend",
		Args:    takes(1), ValidArgsFunction: clusters.complete(p), RunE: p.run(o.run),
	}
	flags := command.Flags()
	flags.StringVar(&o.name, "name", "", "The DRPlan's name (default: made from the cluster's)")
	clusters.bind(p, command, &o.spec.To, "to", "The cluster to move to (default: each application's standby)")
	flags.BoolVar(&o.failover, "failover", false, "Fail over, which needs nothing of the cluster and loses the latest writes")
	flags.StringSliceVar((*[]string)(&o.spec.Namespaces), "namespaces", nil, "Move only the applications of these hub namespaces, as names or patterns")
	flags.VarP(&o.selector, "selector", "l", "Move only the applications with these labels")
	flags.StringArrayVar(&o.waves, "wave", nil, "Move the applications that this `selector` picks before later waves and the rest. Repeat it for each wave")
	flags.Int32Var(&o.spec.Concurrency, "concurrency", 10, "How many applications move at once")
	flags.Var(durationFlag{&o.spec.Timeout}, "application-timeout", "How long each has to become ready (default: 15m)")
	flags.BoolVar(&o.carryOn, "continue", false, "Start later waves even after an application did not arrive")
	bindYes(command, &o.yes)
	o.bind(command, 0)
	return command
}

func (o *evacuateOptions) run(ctx context.Context, s *session, args []string) error {
	if *s.flags.Namespace == "" {
		s.namespace = deploy.Namespace
	}
	wanted, err := o.draft(s.namespace, args[0])
	if err != nil {
		return err
	}
	if err := cmp.Or(clusters.check(ctx, s, args[0]), clusters.check(ctx, s, o.spec.To)); err != nil {
		return err
	}
	if err := s.create(ctx, wanted.DeepCopy(), client.DryRunAll); apierrors.IsForbidden(err) {
		return fail(exitRefused, "you may not create a DRPlan in namespace %s: to move only the applications of your own, name it with --namespace", s.namespace)
	} else if err != nil {
		return err
	}
	count, err := s.preview(ctx, &wanted.Spec)
	if err != nil || count == 0 {
		return err
	}
	if err := s.confirm(ctx, o.yes, fmt.Sprintf("Move these %d off %s?", count, args[0])); err != nil {
		return err
	}
	if err := s.create(ctx, wanted); err != nil {
		return err
	}
	return plans.follow(ctx, s, o.waiting, wanted, "", withPlanReport(observePlan(map[types.UID]string{})))
}

func (o *evacuateOptions) draft(namespace, from string) (*lifeboatv1.DRPlan, error) {
	wanted := &lifeboatv1.DRPlan{ObjectMeta: named(o.name, "evacuate-"+from), Spec: o.spec}
	spec := &wanted.Spec
	spec.From, spec.Action, spec.Selector = from, lifeboatv1.PlanRelocate, o.selector.orAll()
	if o.failover {
		spec.Action = lifeboatv1.PlanFailover
	}
	if o.carryOn {
		spec.OnFailure = lifeboatv1.FailureContinue
	}
	// The hub may have other admin namespaces, but the plan must not reach further than its preview.
	if namespace != deploy.Namespace && len(spec.Namespaces) == 0 {
		spec.Namespaces = []string{namespace}
	}
	for i, text := range o.waves {
		var wave selectorFlag
		if err := wave.Set(text); err != nil {
			return nil, fail(exitUsage, "--wave %q is no label selector: %w", text, err)
		}
		spec.Waves = append(spec.Waves, lifeboatv1.Wave{Name: fmt.Sprintf("wave-%d", i+1), Selector: wave.orAll()})
	}
	return wanted, nil
}

// preview lists and counts the applications that a plan would pick now.
func (s *session) preview(ctx context.Context, spec *lifeboatv1.DRPlanSpec) (int, error) {
	sites, err := s.sites(ctx)
	if err != nil {
		return 0, err
	}
	var namespace string
	if slices.Equal(spec.Namespaces, []string{s.namespace}) {
		namespace = s.namespace
	}
	var all dr.DRPlacementControlList
	if err := s.hub.List(ctx, &all, client.InNamespace(namespace)); err != nil {
		return 0, err
	}
	for i := range all.Items {
		sites = sites.Including(&all.Items[i])
	}
	if obstacle := sites[spec.From].Obstacle(); obstacle != "" && spec.Action == lifeboatv1.PlanRelocate {
		return 0, fail(exitRefused, "nothing was changed, since cluster %s %s, and a relocation needs it: add --failover", spec.From, obstacle)
	}
	moves := drplan.Pick(*spec, all.Items, sites)
	if len(moves) == 0 {
		s.say("No application that was asked for runs on %s.", spec.From)
		return 0, nil
	}
	rows := [][]string{{"NAMESPACE", "NAME", "ACTION", "TO", "WOULD LOSE", "OBSTACLE"}}
	for _, move := range moves {
		at := slices.IndexFunc(all.Items, func(drpc dr.DRPlacementControl) bool {
			return drpc.Namespace == move.Namespace && drpc.Name == move.Name
		})
		rows = append(rows, append([]string{move.Namespace, move.Name}, prospectOf(&move, spec.Action, &all.Items[at], sites)...))
	}
	err = printer.Table(s.log, "", rows)
	if spec.Action == lifeboatv1.PlanFailover && sites[spec.From].Heard && sites[spec.From].LinkFault == "" {
		s.say("Cluster %s still answers, and without --failover nothing would be lost.", spec.From)
	}
	return len(moves), err
}

// prospectOf gives a move's action, target, loss and obstacle.
func prospectOf(move *lifeboatv1.Move, planned lifeboatv1.PlanAction, drpc *dr.DRPlacementControl, sites application.Sites) []string {
	if move.State.Final() {
		return []string{none, none, none, move.Message}
	}
	action, point := dr.Action(planned), dr.PointID("")
	if drplan.OnItsWay(move, planned, drpc) {
		action, point = drpc.Spec.Action, drpc.Spec.RecoveryPoint
	}
	loss, prospect := application.Loss{Nothing: true}, application.FailoverTo(drpc, sites, move.To)
	if action == dr.ActionFailover {
		loss = application.LossAt(drpc, point, time.Now())
	} else if prospect.Possible == application.AfterFencing {
		prospect.Why = ""
	}
	return []string{string(action), move.To, loss.String(), prospect.Why}
}

// observePlan shows each change of an application once. It remembers in told what it has shown.
func observePlan(told map[types.UID]string) func(*lifeboatv1.DRPlan) observation {
	return func(running *lifeboatv1.DRPlan) observation {
		status := &running.Status
		if status.ObservedGeneration != running.Generation {
			return observation{step: unseen}
		}
		var seen observation
		if status.Phase.Final() {
			seen = observeRun("plan "+running.Name, new(status.Run()), fmt.Sprintf("%d of %d applications have left %s", status.Ready, status.Total, running.Spec.From))
		}
		for _, move := range status.Applications {
			line := joined(": ", move.Namespace+"/"+move.Name, string(move.State), move.Message)
			if move.State != lifeboatv1.MovePending && told[move.UID] != line {
				told[move.UID], seen.news = line, append(seen.news, line)
			}
		}
		return seen
	}
}
