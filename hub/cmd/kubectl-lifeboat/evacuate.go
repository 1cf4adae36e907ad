package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/console"
	"github.com/lifeboat-dr/lifeboat/hub/internal/outlook"
	"github.com/lifeboat-dr/lifeboat/pkg/pattern"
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
			"The hub carries it out whether or not this command goes on.",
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
	plan, err := o.plan(s.namespace, args[0])
	if err != nil {
		return err
	}
	if err := cmp.Or(clusters.check(ctx, s, args[0]), clusters.check(ctx, s, o.spec.To)); err != nil {
		return err
	}
	if err := s.create(ctx, plan.DeepCopy(), client.DryRunAll); err != nil {
		return err
	}
	count, err := s.preview(ctx, &plan.Spec)
	if err != nil || count == 0 {
		return err
	}
	if err := s.confirm(ctx, o.yes, fmt.Sprintf("Move these %d off %s?", count, args[0])); err != nil {
		return err
	}
	if err := s.create(ctx, plan); err != nil {
		return err
	}
	return plans.follow(ctx, s, o.waiting, plan, "", sightPlan(map[types.UID]string{}))
}

func (o *evacuateOptions) plan(namespace, from string) (*lifeboatv1.DRPlan, error) {
	plan := &lifeboatv1.DRPlan{ObjectMeta: named(o.name, "evacuate-"+from), Spec: o.spec}
	spec := &plan.Spec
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
	return plan, nil
}

// preview lists and counts the applications that a plan would pick now.
func (s *session) preview(ctx context.Context, spec *lifeboatv1.DRPlanSpec) (int, error) {
	sites, err := s.sites(ctx)
	if err != nil {
		return 0, err
	}
	if obstacle := sites[spec.From].Obstacle(); obstacle != "" && spec.Action == lifeboatv1.PlanRelocate {
		return 0, fail(exitRefused, "nothing was changed, since cluster %s %s, and a relocation needs it: add --failover", spec.From, obstacle)
	}
	picked, err := s.picked(ctx, spec)
	if err != nil {
		return 0, err
	}
	if len(picked) == 0 {
		s.say("No application that was asked for runs on %s.", spec.From)
		return 0, nil
	}
	rows := [][]string{{"NAMESPACE", "NAME", "ACTION", "TO", "WOULD LOSE", "OBSTACLE"}}
	for _, drpc := range picked {
		loss, prospect := outlook.Loss{Nothing: true}, outlook.FailoverTo(drpc, sites, spec.To)
		if spec.Action == lifeboatv1.PlanFailover {
			loss = outlook.Of(drpc, sites, time.Now()).Loss
		} else if prospect.Possible == outlook.AfterFencing {
			prospect.Why = ""
		}
		rows = append(rows, []string{drpc.Namespace, drpc.Name, string(spec.Action), prospect.Target, loss.String(), prospect.Why})
	}
	return len(picked), console.Table(s.log, "", rows)
}

func (s *session) picked(ctx context.Context, spec *lifeboatv1.DRPlanSpec) ([]*dr.DRPlacementControl, error) {
	selector, err := metav1.LabelSelectorAsSelector(&spec.Selector)
	if err != nil {
		return nil, err
	}
	var namespace string
	if slices.Equal(spec.Namespaces, []string{s.namespace}) {
		namespace = s.namespace
	}
	all, err := applications.all(ctx, s, namespace)
	return slices.DeleteFunc(all, func(drpc *dr.DRPlacementControl) bool {
		return primaryOf(drpc) != spec.From || !pattern.Selects(spec.Namespaces, nil, drpc.Namespace) || !selector.Matches(labels.Set(drpc.Labels))
	}), err
}

// sightPlan tells each application's news once. It notes them in told.
func sightPlan(told map[types.UID]string) func(*lifeboatv1.DRPlan) sighting {
	return func(plan *lifeboatv1.DRPlan) sighting {
		status := &plan.Status
		if status.ObservedGeneration != plan.Generation {
			return sighting{step: unseen}
		}
		var seen sighting
		if status.Phase.Final() {
			run := lifeboatv1.Run{Phase: status.Phase, Message: status.Message}
			seen = sightRun("plan "+plan.Name, &run, fmt.Sprintf("%d of %d applications have left %s", status.Ready, status.Total, plan.Spec.From))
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
