package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
)

// shownPoints is how many recovery points describe lists without -o wide. With the default history, that reaches back some hours.
const shownPoints = 15

// description is an application as describe prints it in JSON and YAML.
type description struct {
	summary
	RecoveryPoints []dr.Point        `json:"recoveryPoints,omitempty"`
	History        []dr.ActionRecord `json:"history,omitempty"`
	Timeline       []moment          `json:"timeline"`
}

func newDescribeCommand(p plugin) *cobra.Command {
	var output format
	command := applications.verb(p, "describe APPLICATION", "Show what an application waits for, its recovery points, drills, history and timeline",
		func(ctx context.Context, s *session, drpc *dr.DRPlacementControl) error {
			return s.describe(ctx, drpc, output)
		})
	command.Long = "In an outage it begins with the loss and the command to run. With -o wide it lists every recovery point. The history says who asked for each of the last actions, and what it lost. The timeline holds the Events that the hub still keeps."
	output.bind(command)
	return command
}

func (s *session) describe(ctx context.Context, drpc *dr.DRPlacementControl, output format) error {
	sites, manager, err := s.view(ctx)
	if err != nil {
		return err
	}
	d := description{summary: summarize(drpc, sites, manager), RecoveryPoints: drpc.Status.RecoveryPoints, History: drpc.Status.History}
	if d.Timeline, err = s.timeline(ctx, drpc); err != nil {
		return err
	}
	if output.structured() {
		return output.print(s.out, d)
	}
	drilled, err := drills.all(ctx, s, drpc.Namespace)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	printOutages(s.out, manager.Stale(), application.BySite([]*application.Outage{d.Outage})...)
	sheet := newPage(drpc)
	d.overview(sheet, drpc)
	d.points(sheet, output == formatWide)
	sheet.table("Drills", drillRows(drilled, drpc.Name), "NAME", "PHASE", "ENDED", "RECOVERY TIME", "DATA AGE", "NEXT RUN")
	sheet.history(d.History)
	sheet.timeline(d.Timeline)
	return sheet.print(s.out)
}

func (d description) overview(sheet *page, drpc *dr.DRPlacementControl) {
	status := &drpc.Status
	sheet.fact("Policy", d.Policy)
	sheet.fact("Cluster", d.location())
	sheet.fact("Phase", joined(", ", string(status.Phase), string(status.Progression)))
	sheet.fact("Volumes", joined(", ", status.ResourceConditions.ResourceMeta.ProtectedPVCs...))
	sheet.fact("Standby", d.Failover.Target)
	sheet.fact("Can fail over", joined(": ", string(d.Failover.Possible), d.Failover.Why))
	sheet.fact("Would lose", inWords(d.Loss))
	if d.Workloads != nil {
		sheet.fact("Workloads", joined(": ", string(d.Workloads.Reason), d.Workloads.Message))
	}
	switch wait := d.WaitingFor; {
	case wait == nil:
		sheet.fact("Waiting for", "nothing")
	case wait.OnPerson:
		sheet.fact("Waiting for you", wait.Message)
	default:
		sheet.fact("Waiting for", wait.Message)
	}
	describeRollback(sheet, drpc)
	if status.Transfer != nil {
		sheet.fact("Copied", printer.Size(status.Transfer.BytesDone)+" of "+printer.Size(status.Transfer.BytesTotal))
	}
	var rows [][]string
	for _, condition := range status.Conditions {
		rows = append(rows, []string{condition.Type, string(condition.Status), age(&condition.LastTransitionTime), condition.Message})
	}
	sheet.table("Conditions", rows, "TYPE", "STATUS", "FOR", "MESSAGE")
}

func (d description) points(sheet *page, all bool) {
	title, points := "Recovery points", d.RecoveryPoints
	if !all && len(points) > shownPoints {
		title, points = fmt.Sprintf("%s (%d of %d: see -o wide)", title, shownPoints, len(points)), points[:shownPoints]
	}
	var rows [][]string
	for _, point := range points {
		var notes []string
		if point.Salvaged {
			notes = append(notes, "salvaged from a failed primary")
		}
		if point.NotCrashConsistent {
			notes = append(notes, "not crash-consistent")
		}
		if point.KeepUntil != nil {
			notes = append(notes, "saved by a rollback, kept until "+stamp(point.KeepUntil))
		}
		if point.Damaged {
			notes = append(notes, "damaged")
		}
		rows = append(rows, []string{string(point.ID), stamp(&point.CaptureTime), age(&point.CaptureTime), joined(", ", notes...)})
	}
	sheet.table(title, rows, "ID", "CAPTURED", "AGE", "NOTES")
}

func drillRows(all []*lifeboatv1.DRDrill, name string) (rows [][]string) {
	for _, drill := range all {
		if run := &drill.Status; drill.Spec.DRPCRef.Name == name {
			state, fault := application.DrillState(drill)
			rows = append(rows, []string{drill.Name, state, stamp(run.CompletionTime), span(run.RecoveryTime), span(run.DataAge), cmp.Or(fault, stamp(run.NextScheduleTime))})
		}
	}
	return rows
}
