package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drplan"
)

// planReport is an evacuation.
type planReport struct {
	reportHead
	Action       lifeboatv1.PlanAction `json:"action"`
	From         string                `json:"from"`
	Arrived      int32                 `json:"arrived"`
	Total        int32                 `json:"total"`
	Applications []moveReport          `json:"applications"`
	NotProved    []string              `json:"notProved"`
}

// moveReport is one application of an evacuation.
type moveReport struct {
	lifeboatv1.Move
	// RecoveryTime is from its turn until it was ready.
	RecoveryTime *metav1.Duration `json:"recoveryTime,omitempty"`
	// DataAge is how old its point was at its turn, if it has lost anything.
	DataAge *metav1.Duration `json:"dataAge,omitempty"`
}

func newPlanReport(plan *lifeboatv1.DRPlan) planReport {
	status := &plan.Status
	r := planReport{
		reportHead: newReportHead("plan", plan, status.Run(), status.RequestedBy, status.HubVersion),
		Action:     plan.Spec.Action, From: plan.Spec.From, Arrived: status.Ready, Total: status.Total, Applications: []moveReport{},
		NotProved: []string{
			"that clients reach the applications, or that their data is of use: ready means that their workloads are",
			"anything about what else ran on " + plan.Spec.From + ": the plan moves only the protected applications that it picks",
		},
	}
	for _, move := range status.Applications {
		entry := moveReport{Move: move, DataAge: between(move.Loss.After, move.StartTime)}
		if move.State == lifeboatv1.MoveReady {
			entry.RecoveryTime = between(move.StartTime, move.CompletionTime)
		}
		if move.State != lifeboatv1.MoveReady || drplan.LacksTraffic(move) {
			r.Result = resultNotPassed
		}
		r.Applications = append(r.Applications, entry)
	}
	// A plan that has moved nothing is no evidence of anything.
	if len(r.Applications) == 0 {
		r.Result = resultNotPassed
	}
	return r
}

func between(from, to *metav1.Time) *metav1.Duration {
	if from == nil || to == nil {
		return nil
	}
	return &metav1.Duration{Duration: max(to.Sub(from.Time), 0).Round(time.Second)}
}

func (r planReport) page() *page {
	sheet := r.begin()
	sheet.fact("Action", string(r.Action))
	sheet.fact("From", r.From)
	sheet.fact("Arrived", fmt.Sprintf("%d of %d applications", r.Arrived, r.Total))
	var rows, missed [][]string
	for _, move := range r.Applications {
		name := move.Namespace + "/" + move.Name
		rows = append(rows, []string{name, string(move.State), move.Action, move.To, span(move.RecoveryTime), move.Point, span(move.DataAge), move.lost()})
		if move.State != lifeboatv1.MoveReady || drplan.LacksTraffic(move.Move) {
			missed = append(missed, []string{name, string(move.State), move.Message})
		}
	}
	sheet.table("Failed or skipped", missed, "APPLICATION", "STATE", "CAUSE")
	sheet.table("Applications", rows, "APPLICATION", "STATE", "ACTION", "TO", "TIME TO RECOVER", "POINT", "AGE OF THE POINT", "LOST")
	sheet.lines("Not proved", r.NotProved)
	return sheet
}

func (m moveReport) lost() string {
	switch {
	case m.Point != "":
		return m.Loss.String()
	case m.State == lifeboatv1.MoveReady:
		return unrecorded
	case m.StartTime == nil:
		return "not moved by this plan"
	default:
		return "unknown: it had not moved when the plan left it"
	}
}

func newPlanReportCommand(p plugin) *cobra.Command {
	var output reportFormat
	command := &cobra.Command{
		Use: "plan NAME", Aliases: []string{"evacuation"}, Short: "Print the report of an evacuation",
		Long: "NAME is the DRPlan's, in " + deploy.Namespace + " unless --namespace names another. " +
			"After the report of a plan that has not passed, the exit code is 1.",
		Example: "kubectl lifeboat report plan leave-east -o markdown >evacuation.md",
		Args:    takes(1), ValidArgsFunction: plans.complete(p),
		RunE: p.run(func(ctx context.Context, s *session, args []string) error {
			s.namespace = cmp.Or(*s.flags.Namespace, deploy.Namespace)
			plan, err := plans.get(ctx, s, args[0])
			if err != nil {
				return err
			}
			if !plan.Status.Phase.Final() {
				return fail(exitRefused, "plan %s has not ended yet: see kubectl describe drplan %[1]s -n %[2]s", plan.Name, plan.Namespace)
			}
			return s.reprint(output, newPlanReport(plan))
		}),
	}
	output.bind(command)
	return command
}

// withPlanReport adds the report to the outcome of a plan.
func withPlanReport(look func(*lifeboatv1.DRPlan) observation) func(*lifeboatv1.DRPlan) observation {
	return func(plan *lifeboatv1.DRPlan) observation {
		seen := look(plan)
		if plan.Status.Phase.Final() {
			seen.report = newPlanReport(plan)
		}
		return seen
	}
}
