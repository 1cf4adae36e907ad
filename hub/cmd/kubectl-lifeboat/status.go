package main

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
)

// summary is an application as status prints it in JSON and YAML.
type summary struct {
	Namespace string   `json:"namespace"`
	Name      string   `json:"name"`
	Policy    string   `json:"policy"`
	Phase     dr.Phase `json:"phase,omitempty"`
	application.Summary
}

func summarize(drpc *dr.DRPlacementControl, sites application.Sites) summary {
	return summary{drpc.Namespace, drpc.Name, drpc.Spec.DRPolicyRef.Name, drpc.Status.Phase, application.Of(drpc, sites, time.Now())}
}

func newStatusCommand(p plugin) *cobra.Command {
	var l listing
	command := &cobra.Command{
		Use: "status [APPLICATION]", Short: "Show where each application runs, whether it can fail over, and what that would lose",
		Long: "CAN FAIL OVER is Yes, No, AfterFencing on shared storage, or Maybe if a point exists that the standby has not confirmed. " +
			"WOULD LOSE is the age of the newest point away from the primary's site. If a site refuses or fails at something, MESSAGE quotes it.",
		Args: atMostOne, ValidArgsFunction: applications.complete(p),
		RunE: p.run(func(ctx context.Context, s *session, args []string) error { return s.status(ctx, l, args) }),
	}
	l.bind(command)
	return command
}

func (s *session) status(ctx context.Context, l listing, args []string) error {
	found, err := applications.find(ctx, s, l, args)
	if err != nil {
		return err
	}
	sites, err := s.sites(ctx)
	if err != nil {
		return err
	}
	if !l.output.structured() {
		faulty := slices.ContainsFunc(found, func(drpc *dr.DRPlacementControl) bool { return application.WaitOf(drpc).Fault() })
		return printTable(s, l, found, func(drpc *dr.DRPlacementControl) []cell { return summarize(drpc, sites).cells(faulty) })
	}
	list := items[summary]{Items: []summary{}}
	for _, drpc := range found {
		list.Items = append(list.Items, summarize(drpc, sites))
	}
	return l.output.print(s.out, list)
}

func (a summary) cells(withMessage bool) []cell {
	wait := cmp.Or(a.WaitingFor, &application.Wait{})
	message := wideColumn("MESSAGE", cmp.Or(wait.Message, a.Failover.Why))
	message.wide = !withMessage
	return []cell{
		column("CLUSTER", a.location()), column("PHASE", string(a.Phase)), column("CAN FAIL OVER", string(a.Failover.Possible)),
		column("WOULD LOSE", a.Loss.String()), column("WAITING FOR", string(wait.Reason)),
		wideColumn("POLICY", a.Policy), wideColumn("STANDBY", a.Failover.Target), message,
	}
}

// location names the live primary, and the target of a move that is under way.
func (a summary) location() string {
	if a.MovingTo != "" {
		return cmp.Or(a.Cluster, none) + " -> " + a.MovingTo
	}
	return a.Cluster
}
