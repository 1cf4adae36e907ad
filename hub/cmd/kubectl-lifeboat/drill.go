package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

type drillOptions struct {
	waiting
	name  string
	spec  lifeboatv1.DRDrillSpec
	check lifeboatv1.DrillCheck
	pods  selectorFlag
}

func newDrillCommand(p plugin) *cobra.Command {
	var o drillOptions
	command := applications.verb(p, "drill APPLICATION [-- CHECK...]", "Prove that an application can be recovered, with no effect on it", o.run)
	command.Long = "Creates a DRDrill, which restores the newest point into a scratch namespace on the standby, runs the check and cleans up. " +
		"The check runs in a restored pod, or in a pod of its own with each volume at /volumes/PVC. It ends with a report, which report drill prints again."
	command.Example = "kubectl lifeboat drill wiki --pod app=wiki -- test -s /data/log\nkubectl lifeboat drill wiki --name weekly --cron @weekly"
	command.PreRun = func(_ *cobra.Command, args []string) { o.check.Command.Command = args[1:] }
	flags := command.Flags()
	flags.StringVar(&o.name, "name", "", "The DRDrill's name (default: made from the application's)")
	clusters.bind(p, command, &o.spec.Cluster, "on", "The standby to drill on (default: the first that is ready)")
	flags.Var(&o.pods, "pod", "Run the check in the restored pod with these labels")
	flags.StringVarP(&o.check.Container, "container", "c", "", "The container of that pod (default: its first)")
	flags.StringVar(&o.check.Image, "image", "", "Run the check in a pod of its own, from this image")
	flags.Var(durationFlag{&o.check.Timeout}, "check-timeout", "Fail a check that takes longer")
	flags.Var(durationFlag{&o.spec.Timeout}, "run-timeout", "Fail a run that takes longer (default: 30m)")
	flags.StringVar(&o.spec.Schedule, "cron", "", "Drill on this schedule, instead of once")
	o.bind(command, 0)
	return command
}

func (o *drillOptions) run(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
	drill := &lifeboatv1.DRDrill{ObjectMeta: named(o.name, drpc.Name), Spec: o.spec}
	drill.Spec.DRPCRef.Name, o.check.PodSelector = drpc.Name, o.pods.LabelSelector
	switch checks, inPod, inImage := len(o.check.Command.Command) > 0, o.check.PodSelector != nil, o.check.Image != ""; {
	case checks && inPod == inImage:
		return fail(exitUsage, "say where the check runs, with either --pod or --image")
	case checks:
		drill.Spec.Check = &o.check
	case inPod || inImage:
		return fail(exitUsage, "give the check's command after --")
	}
	if err := clusters.check(ctx, s, o.spec.Cluster); err != nil {
		return err
	}
	if err := s.create(ctx, drill); err != nil {
		return err
	}
	return drills.follow(ctx, s, o.waiting, drill, "", observeDrill)
}

func observeDrill(drill *lifeboatv1.DRDrill) observation {
	status := &drill.Status
	if status.ObservedGeneration != drill.Generation {
		return observation{step: unseen}
	}
	if drill.Spec.Schedule != "" {
		if status.NextScheduleTime != nil {
			return observation{result: fmt.Sprintf("drill %s is scheduled, next at %s", drill.Name, stamp(status.NextScheduleTime))}
		}
		if ready := conditions.Of(status.Conditions, lifeboatv1.ConditionReady); ready.Status == metav1.ConditionFalse {
			return observation{err: fail(exitRefused, "drill %s exists, but does not run: %s", drill.Name, ready.Message)}
		}
	}
	seen := observeRun("drill "+drill.Name, &status.Run, fmt.Sprintf("recovered on %s in %s, from data %s old",
		status.Cluster, cmp.Or(span(status.RecoveryTime), "?"), cmp.Or(span(status.DataAge), "?")))
	if status.Phase.Final() {
		seen.report = newDrillReport(drill, &status.DrillRun)
	}
	return seen
}
