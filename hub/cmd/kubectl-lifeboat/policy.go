package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

const defaultInterval = 5 * time.Minute

func newPolicyCommand(p plugin) *cobra.Command {
	return group("policy", "Say which clusters protect each other, and how often they sync", newPolicyAddCommand(p),
		policies.checkCommand(p, "Check that a policy's clusters and buckets work, or those of all", checkPolicy), newPolicySetCommand(p))
}

type policyOptions struct {
	waiting
	clusters          []string
	interval          *lifeboatv1.Duration
	shared, printOnly bool
}

func newPolicyAddCommand(p plugin) *cobra.Command {
	var o policyOptions
	command := &cobra.Command{
		Use: "add NAME --clusters CLUSTER,CLUSTER", Short: "Pair clusters, and wait until the policy can be used",
		Long:    "Creates a DRPolicy, and a DRCluster for each CLUSTER=BUCKET that has none. If the hub refuses the policy, it says why and removes them again.",
		Example: "kubectl lifeboat policy add east-west --clusters east,west --interval 5m",
		Args:    takes(1), RunE: p.run(o.run),
	}
	flags := command.Flags()
	flags.StringSliceVar(&o.clusters, "clusters", nil, "Two or more clusters. Write one that has no bucket yet as CLUSTER=BUCKET")
	flags.Var(durationFlag{&o.interval}, "interval", "The time between recovery points, which is about what a failover loses (default: 5m)")
	flags.BoolVar(&o.shared, "shared-storage", false, "The clusters share one storage system, so that nothing is replicated")
	flags.BoolVar(&o.printOnly, "dry-run", false, "Only print the objects")
	o.bind(command, actionTimeout)
	return command
}

func (o *policyOptions) run(ctx context.Context, s *session, args []string) error {
	policy := &dr.DRPolicy{ObjectMeta: metav1.ObjectMeta{Name: args[0]}}
	switch {
	case o.shared && o.interval != nil:
		return fail(exitUsage, "clusters that share their storage don't sync: give either --interval or --shared-storage")
	case !o.shared:
		policy.Spec.SchedulingInterval = intervalOf(o.interval.Or(defaultInterval))
	}
	var objects []client.Object
	for _, entry := range o.clusters {
		cluster, bucket, _ := strings.Cut(entry, "=")
		if cluster, bucket = strings.TrimSpace(cluster), strings.TrimSpace(bucket); cluster == "" || slices.Contains(policy.Spec.DRClusters, cluster) {
			continue
		}
		site, err := s.newSite(ctx, cluster, bucket)
		if err := cmp.Or(buckets.check(ctx, s, bucket), err); err != nil {
			return err
		}
		objects, policy.Spec.DRClusters = append(objects, site...), append(policy.Spec.DRClusters, cluster)
	}
	if len(policy.Spec.DRClusters) < 2 {
		return fail(exitUsage, "name two or more different clusters, as in --clusters east,west")
	}
	if objects = append(objects, policy); o.printOnly {
		return printObjects(s, o.output, false, objects...)
	}
	return s.createAll(ctx, objects, func() error { return policies.follow(ctx, s, o.waiting, policy, "", refusedAfter(observePolicy)) })
}

// intervalOf spells a span with one unit, as replication classes do.
func intervalOf(span time.Duration) dr.Interval {
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if span%unit == 0 {
			return dr.Interval(fmt.Sprintf("%d%c", span/unit, "dhm"[i]))
		}
	}
	return dr.Interval(fmt.Sprintf("%ds", span/time.Second))
}

func observePolicy(policy *dr.DRPolicy) (seen observation, doubtful bool) {
	switch validated := current(policy, policy.Status.Conditions, dr.ConditionValidated); {
	case validated.IsTrue():
		return observation{result: fmt.Sprintf("policy %s pairs %s. %s", policy.Name, strings.Join(policy.Spec.DRClusters, " and "), validated.Message)}, false
	case validated.IsZero() || validated.Reason == fleet.ReasonBucketNotProbed:
		return observation{step: cmp.Or(validated.Message, unseen)}, false
	default:
		// The hub may see the policy before its DRClusters.
		return observation{step: validated.Message, err: fail(exitRefused, "policy %s can't be used: %s", policy.Name, validated.Message)}, true
	}
}

func newPolicySetCommand(p plugin) *cobra.Command {
	var w waiting
	command := &cobra.Command{
		Use: "set APPLICATION POLICY", Short: "Change an application's policy, and wait until the new one protects it",
		Long: "Sets spec.drPolicyRef. The earlier policy protects the application until then. If the hub refuses the change, it says why and sets the field back.",
		Args: takes(2), ValidArgsFunction: func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) == 0 {
				return applications.complete(p)(cmd, args, typed)
			}
			return policies.complete(p)(cmd, args, typed)
		},
		RunE: p.run(func(ctx context.Context, s *session, args []string) error {
			return s.setPolicy(ctx, w, args[0], args[1])
		}),
	}
	w.bind(command, actionTimeout)
	return command
}

func (s *session) setPolicy(ctx context.Context, w waiting, name, policy string) error {
	drpc, err := applications.get(ctx, s, name)
	if err := cmp.Or(err, policies.check(ctx, s, policy)); err != nil {
		return err
	}
	inForce, refused := drpc.PolicyInForce(), false
	if err := s.patch(ctx, drpc, func() { drpc.Spec.DRPolicyRef.Name = policy }); err != nil {
		return err
	}
	err = applications.follow(ctx, s, w, drpc, "", untilPaused(func(drpc *dr.DRPlacementControl) observation {
		seen := observePolicyChange(drpc, policy)
		refused = seen.err != nil && drpc.Spec.DRPolicyRef.Name == policy
		return seen
	}))
	if refused && err != nil {
		if undo := s.patch(ctx, drpc, func() { drpc.Spec.DRPolicyRef.Name = inForce }); undo == nil {
			s.say("spec.drPolicyRef is set back to %s.", inForce)
		}
	}
	return err
}

func observePolicyChange(drpc *dr.DRPlacementControl, policy string) observation {
	changing, ledger := conditions.Of(drpc.Status.Conditions, dr.ConditionPolicyInForce), drpc.Status.Protection
	switch {
	case drpc.Spec.DRPolicyRef.Name != policy:
		return observation{err: fail(exitFailed, "someone has set the policy of %s to %s meanwhile", drpc.Name, drpc.Spec.DRPolicyRef.Name)}
	case drpc.Status.ObservedGeneration != drpc.Generation || ledger == nil:
		return stepOf(drpc)
	case changing.Reason == string(dr.ReasonPolicyRefused):
		return observation{err: fail(exitRefused, "%s", changing.Message)}
	case ledger.Policy != policy:
		return observation{step: cmp.Or(changing.Message, "the hub manager has not begun the change: upgrade it if that lasts")}
	case !isTrue(drpc, dr.ConditionProtected) || !isTrue(drpc, dr.ConditionPeerReady):
		return stepOf(drpc)
	}
	seen := observation{result: fmt.Sprintf("%s is protected under policy %s, and can fail over to %s", drpc.Name, policy, joined(" or ", application.Standbys(drpc)...))}
	if !changing.IsZero() {
		seen.notes = []string{changing.Message}
	}
	named := []string{drpc.Spec.PreferredCluster, drpc.Spec.FailoverCluster}
	for _, overrides := range drpc.Spec.Overrides {
		named = append(named, overrides.Cluster)
	}
	for _, former := range ledger.FormerClusters {
		if slices.Contains(named, former) {
			seen.notes = append(seen.notes, "the spec still names "+former+", which a new hub would refuse: take it out")
		}
	}
	return seen
}
