package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/lifeboat-dr/lifeboat/deploy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/hub/internal/coverage"
)

const formatCSV format = "csv"

type coverageOptions struct {
	output string
	gaps   bool
}

func newCoverageCommand(p plugin) *cobra.Command {
	var o coverageOptions
	command := &cobra.Command{
		Use: "coverage [CLUSTER]", Short: "Show how each namespace and PVC of the fleet is protected, those with no protection first",
		Long: "PROTECTION is None, Unknown, AtRisk or Partial, which are gaps, or else BackedUp, Replicated, Standby, Excluded or System. " +
			"It reads the whole hub, so it takes an administrator's rights.",
		Example: "kubectl lifeboat coverage --gaps\nkubectl lifeboat coverage -o csv >coverage.csv",
		Args:    atMostOne, ValidArgsFunction: clusters.complete(p), RunE: p.run(o.run),
	}
	command.Flags().StringVarP(&o.output, "output", "o", "", "Print as json, yaml, csv or wide")
	command.Flags().BoolVar(&o.gaps, "gaps", false, "Show only the gaps and what may be out of date, and exit with 1 if there is one")
	// It always covers the fleet, but people add this out of habit.
	command.Flags().BoolP("all-namespaces", "A", true, "")
	cobra.CheckErr(command.Flags().MarkHidden("all-namespaces"))
	return command
}

func (o *coverageOptions) run(ctx context.Context, s *session, args []string) error {
	output := format(strings.ToLower(strings.TrimSpace(o.output)))
	if !slices.Contains([]format{"", formatWide, formatJSON, formatYAML, formatCSV}, output) {
		return fail(exitUsage, "--output %q is not known: choose from json, yaml, csv, wide", o.output)
	}
	if err := clusters.check(ctx, s, first(args)); err != nil {
		return err
	}
	fleet, err := coverage.Read(ctx, s.hub)
	if apierrors.IsForbidden(err) {
		return fail(exitRefused, "coverage takes the right to read the whole hub: ask an administrator, or see your own applications with status (%w)", err)
	} else if err != nil {
		return err
	}
	manager, err := application.ReadManager(ctx, s.hub, deploy.Namespace)
	if err != nil {
		return err
	}
	printOutages(s.log, manager.Stale())
	fleet.Stale = manager.Stopped
	rows := slices.DeleteFunc(fleet.Rows(), func(row coverage.Row) bool { return len(args) > 0 && row.Cluster != args[0] })
	gaps, tally := len(coverage.Gaps(rows)), tallyOf(rows)
	if o.gaps {
		rows = slices.DeleteFunc(rows, func(row coverage.Row) bool { return !row.Protection.IsGap() && !row.Stale })
	}
	switch {
	case output.structured():
		err = output.print(s.out, items[coverage.Row]{Items: rows})
	case output == formatCSV:
		err = printer.CSV(s.out, coverageSheet(rows))
	default:
		err = printer.Table(s.out, "", coverageTable(rows, output == formatWide))
		s.say("%s", tally)
	}
	switch {
	case err != nil || !o.gaps || len(rows) == 0:
		return err
	case gaps == 0:
		return fail(exitFailed, "it is not known whether there are gaps, since a cluster's report is out of date: see kubectl lifeboat doctor")
	default:
		return fail(exitFailed, "there are gaps: protect or back up each, or label it lifeboat.io/exclude=true")
	}
}

func tallyOf(rows []coverage.Row) string {
	var counts, silent []string
	for _, count := range coverage.Counts(rows) {
		counts = append(counts, fmt.Sprintf("%d %s", count.Namespaces+count.PVCs, count.Protection))
	}
	for _, row := range rows {
		if row.Stale && !slices.Contains(silent, row.Cluster) {
			silent = append(silent, row.Cluster)
		}
	}
	tally := "Namespaces and PVCs: " + cmp.Or(strings.Join(counts, ", "), "none, since no cluster has joined") + "."
	if len(silent) > 0 {
		tally += " What is shown of " + strings.Join(silent, " and ") + " may be out of date, since the hub does not hear from there."
	}
	return tally
}

func coverageTable(rows []coverage.Row, wide bool) (table [][]string) {
	for i := range rows {
		row := &rows[i]
		var headings, texts []string
		for _, cell := range []cell{
			column("CLUSTER", row.Cluster), column("NAMESPACE", row.Namespace), column("PVC", cmp.Or(row.PVC, "-")), column("PROTECTION", string(row.Protection)),
			column("APPLICATION", row.Application), column("LAST SYNC", age(row.LastSync)), wideColumn("BACKUP", row.Backup), column("LAST BACKUP", age(row.LastBackup)),
			column("LAST VERIFICATION", age(row.LastVerification)), column("LAST DRILL", age(row.LastDrill)), {"MESSAGE", row.Message, false},
		} {
			if wide || !cell.wide {
				headings, texts = append(headings, cell.heading), append(texts, cell.text)
			}
		}
		if table == nil {
			table = append(table, headings)
		}
		table = append(table, texts)
	}
	return table
}

func coverageSheet(rows []coverage.Row) [][]string {
	sheet := [][]string{{"cluster", "namespace", "pvc", "protection", "application", "lastSync", "backup", "lastBackup", "lastVerification", "lastDrill", "stale", "message"}}
	for _, row := range rows {
		sheet = append(sheet, []string{
			row.Cluster, row.Namespace, row.PVC, string(row.Protection), row.Application, stamp(row.LastSync), row.Backup, stamp(row.LastBackup),
			stamp(row.LastVerification), stamp(row.LastDrill), strconv.FormatBool(row.Stale), row.Message,
		})
	}
	return sheet
}
