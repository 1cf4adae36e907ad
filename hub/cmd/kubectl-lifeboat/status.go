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

func summarize(drpc *dr.DRPlacementControl, sites application.Sites, manager application.Manager) summary {
	return summary{drpc.Namespace, drpc.Name, drpc.PolicyInForce(), drpc.Status.Phase, application.Of(drpc, sites, time.Now()).Under(manager)}
}

// statusList is what status prints in JSON and YAML.
type statusList struct {
	Stale   *application.Stale   `json:"stale,omitempty"`
	Outages []application.Outage `json:"outages,omitempty"`
	Items   []summary            `json:"items"`
}

func newStatusCommand(p plugin) *cobra.Command {
	var l listing
	command := &cobra.Command{
		Use: "status [APPLICATION]", Short: "Show where each application runs, whether it can fail over, and what that would lose",
		Long: "In an outage it begins with what has happened, what a failover would lose and the command to run, and lists the applications that are down first. " +
			"CAN FAIL OVER is Yes, No, AfterFencing on shared storage, or Maybe if the newest point is in doubt or the standby has not confirmed it. " +
			"WOULD LOSE is the age of the newest point away from the primary's site. WORKLOADS is the reason of the condition WorkloadsReady. " +
			"If a site refuses or fails at something, MESSAGE quotes it. " +
			"It exits with 1 in an outage, if the hub manager is not running, if an answer is No or Maybe, if workloads fail or are not deployed, if replication fails or is late, or if the hub waits for a person.",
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
	sites, manager, err := s.view(ctx)
	if err != nil {
		return err
	}
	summaries := make(map[*dr.DRPlacementControl]summary, len(found))
	for _, drpc := range found {
		summaries[drpc] = summarize(drpc, sites, manager)
	}
	slices.SortStableFunc(found, func(a, b *dr.DRPlacementControl) int { return summaries[a].Outage.Rank() - summaries[b].Outage.Rank() })
	var (
		list    = statusList{Stale: manager.Stale(), Items: []summary{}}
		unwell  []summary
		outages []*application.Outage
	)
	for _, drpc := range found {
		a := summaries[drpc]
		if list.Items, outages = append(list.Items, a), append(outages, a.Outage); a.problem() != "" {
			unwell = append(unwell, a)
		}
	}
	if list.Outages = application.BySite(outages); l.output.structured() {
		err = l.output.print(s.out, list)
	} else {
		printOutages(s.out, list.Stale, list.Outages...)
		faulty := slices.ContainsFunc(list.Items, func(a summary) bool { return a.WaitingFor.Fault() })
		err = printTable(s, l, found, func(drpc *dr.DRPlacementControl) []cell { return summaries[drpc].cells(faulty) })
	}
	switch {
	case err == nil && manager.Stopped:
		return fail(exitFailed, "the hub manager is not running, so this is stale")
	case err != nil || len(unwell) == 0:
		return err
	case len(unwell) == 1:
		return fail(exitFailed, "%s %s", unwell[0].Name, unwell[0].problem())
	default:
		return fail(exitFailed, "%d of %d applications are not ready to fail over, do not run or need attention: see kubectl lifeboat describe", len(unwell), len(found))
	}
}

// problem says why status must not exit with 0 for the application, or is empty.
func (a summary) problem() string {
	switch {
	case a.Outage != nil && a.Outage.Impact != application.NoStandby:
		return "needs attention: " + a.Outage.Message
	case a.Workloads != nil && (application.IsFault(a.Workloads.Reason) || a.Workloads.Reason == dr.ReasonNotDeployed):
		return "does not run: " + a.Workloads.Message
	case !a.Failover.Ready():
		return "is not ready to fail over: " + a.Failover.Why
	case a.WaitingFor != nil && (a.WaitingFor.Fault() || a.WaitingFor.OnPerson):
		return "needs attention: " + a.WaitingFor.Message
	default:
		return ""
	}
}

func (a summary) cells(withMessage bool) []cell {
	wait, workloads := cmp.Or(a.WaitingFor, &application.Wait{}), cmp.Or(a.Workloads, &application.Workloads{})
	message := wideColumn("MESSAGE", cmp.Or(wait.Message, a.Failover.Why))
	message.wide = !withMessage
	return []cell{
		column("CLUSTER", a.location()), column("PHASE", string(a.Phase)), column("CAN FAIL OVER", string(a.Failover.Possible)),
		column("WOULD LOSE", a.Loss.String()+lateMark(a.Loss)), column("WORKLOADS", string(workloads.Reason)), column("WAITING FOR", string(wait.Reason)),
		wideColumn("POLICY", a.Policy), wideColumn("STANDBY", a.Failover.Target), message,
	}
}

func lateMark(loss application.Loss) string {
	if loss.Late {
		return " (late)"
	}
	return ""
}

// location names the live primary, and the target of a move that is under way.
func (a summary) location() string {
	if a.MovingTo != "" {
		return cmp.Or(a.Cluster, none) + " -> " + a.MovingTo
	}
	return a.Cluster
}
