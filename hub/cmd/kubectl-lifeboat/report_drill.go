package main

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// drillReport is one run of a drill.
type drillReport struct {
	reportHead
	Application string `json:"application"`
	// Primary is where the application ran, and Cluster where its copy was restored.
	Primary      string           `json:"primary,omitempty"`
	Cluster      string           `json:"cluster,omitempty"`
	Point        string           `json:"point,omitempty"`
	DataAge      *metav1.Duration `json:"dataAge,omitempty"`
	RecoveryTime *metav1.Duration `json:"recoveryTime,omitempty"`
	Check        checkReport      `json:"check"`
	Proved       []string         `json:"proved"`
	NotProved    []string         `json:"notProved"`
	Warnings     []string         `json:"warnings,omitempty"`
}

type checkReport struct {
	Command string      `json:"command,omitempty"`
	Result  checkResult `json:"result"`
}

type checkResult string

const (
	checkPassed checkResult = "passed"
	checkFailed checkResult = "failed"
	// checkNoResult is that of a run that ended before its check did, or had none.
	checkNoResult checkResult = "no result"
)

// checkOf goes by the words in which agents of every release report a check.
func checkOf(run *lifeboatv1.DrillRun) checkReport {
	check := checkReport{Command: run.Command, Result: checkNoResult}
	switch {
	case slices.Contains(run.Proved, "the check passes"):
		check.Result = checkPassed
	case strings.Contains(strings.ToLower(run.Message), "the check failed in pod"):
		check.Result = checkFailed
	}
	return check
}

func newDrillReport(drill *lifeboatv1.DRDrill, run *lifeboatv1.DrillRun) drillReport {
	r := drillReport{
		reportHead:  newReportHead("drill", drill, run.Run, run.RequestedBy, run.HubVersion),
		Application: drill.Spec.DRPCRef.Name, Primary: run.Primary, Cluster: run.Cluster, Point: run.Point, DataAge: run.DataAge, RecoveryTime: run.RecoveryTime,
		Check: checkOf(run), Proved: append([]string{}, run.Proved...), Warnings: run.Warnings,
	}
	if r.Result != resultPassed && run.Phase != lifeboatv1.PhasePartiallyFailed {
		r.NotProved = []string{"that the application can be recovered"}
	}
	r.NotProved = slices.Concat(r.NotProved, run.NotProved, []string{"a real failover: the application was not moved, and no client was sent to the copy"})
	return r
}

func (r drillReport) page() *page {
	sheet := r.begin()
	sheet.fact("Application", r.Namespace+"/"+r.Application)
	sheet.fact("Ran on", r.Primary)
	sheet.fact("Drilled on", cmp.Or(r.Cluster, "no cluster"))
	sheet.fact("Recovery point", cmp.Or(r.Point, "none was reached"))
	if r.DataAge != nil {
		sheet.fact("Age of the point", span(r.DataAge)+", so a failover would have lost up to that much")
	}
	sheet.fact("Time to recover", cmp.Or(span(r.RecoveryTime), "it did not recover"))
	if r.Check == (checkReport{Result: checkNoResult}) {
		sheet.fact("Check", "none was run")
	} else {
		sheet.fact("Check", cmp.Or(r.Check.Command, unrecorded))
		sheet.fact("Check's result", string(r.Check.Result))
	}
	sheet.fact("Lost", "nothing, since a drill works on a copy")
	sheet.lines("Proved", r.Proved)
	sheet.lines("Not proved", r.NotProved)
	sheet.lines("Warnings", r.Warnings)
	return sheet
}

func newDrillReportCommand(p plugin) *cobra.Command {
	var (
		output reportFormat
		number int
	)
	command := drills.verb(p, "drill NAME", "Print the report of a run of a drill", func(_ context.Context, s *session, drill *lifeboatv1.DRDrill) error {
		runs := slices.DeleteFunc(append([]lifeboatv1.DrillRun{drill.Status.DrillRun}, drill.Status.Earlier...), func(run lifeboatv1.DrillRun) bool { return !run.Phase.Final() })
		switch {
		case len(runs) == 0:
			return fail(exitRefused, "no run of drill %s has ended yet: see kubectl describe drdrill %[1]s -n %[2]s", drill.Name, drill.Namespace)
		case number < 1 || number > len(runs):
			return fail(exitUsage, "drill %s has no run %d: give --run from 1, the newest, to %d", drill.Name, number, len(runs))
		}
		return s.reprint(output, newDrillReport(drill, &runs[number-1]))
	})
	command.Long = "NAME is the DRDrill's, which describe lists for an application. After the report of a run that has not passed, the exit code is 1."
	command.Example = "kubectl lifeboat report drill weekly -o html >drill.html"
	command.Flags().IntVar(&number, "run", 1, "Which of the runs that have ended, counted from the newest")
	output.bind(command)
	return command
}
