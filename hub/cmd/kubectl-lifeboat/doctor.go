package main

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/doctor"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

type doctorOptions struct {
	output               format
	bundle, hubNamespace string
}

func newDoctorCommand(p plugin) *cobra.Command {
	var o doctorOptions
	command := &cobra.Command{
		Use: "doctor", Short: "Check the hub manager, links, agents, versions, clocks, stores, storage classes and applications",
		Long: "An outage comes first, with the loss and the command to run. It names a remedy for each finding, and fails if one is a Problem. It needs the right to read the whole hub, but no Secret.\n\n" +
			"The support bundle holds the findings, and Lifeboat's objects, reports and Events. It has no Secret, ManifestWork, sealed blob, annotation or command. " +
			"It does have names, addresses and messages, which may quote what a hook or a check printed.",
		Args: takes(0), RunE: p.run(o.run),
	}
	command.Flags().StringVar(&o.bundle, "bundle", "", "Also write a support bundle to this zip `file`")
	bindHubNamespace(command, &o.hubNamespace)
	o.output.bind(command)
	return command
}

func (o *doctorOptions) run(ctx context.Context, s *session, _ []string) error {
	if o.bundle == "-" {
		return fail(exitUsage, "--bundle needs a file, since the findings go to standard output")
	}
	facts, err := doctor.Observe(ctx, s.hub, o.hubNamespace, version.String())
	if err != nil {
		return err
	}
	findings := doctor.Examine(facts)
	if err := o.print(s.out, findings); err != nil {
		return err
	}
	if o.bundle != "" {
		if err := s.save(o.bundle, func(out io.Writer) error { return doctor.WriteBundle(ctx, s.hub, findings, out) }); err != nil {
			return err
		}
	}
	if problems := slices.DeleteFunc(findings, func(f doctor.Finding) bool { return f.Grade != doctor.Problem }); len(problems) > 0 {
		return fail(exitFailed, "problems found: %d", len(problems))
	}
	return nil
}

func (o *doctorOptions) print(out io.Writer, findings []doctor.Finding) error {
	if o.output.structured() {
		return o.output.print(out, items[doctor.Finding]{Items: findings})
	}
	rows := [][]string{{"RESULT", "CHECK", "OF", "FINDING"}}
	for _, finding := range findings {
		if rows = append(rows, []string{string(finding.Grade), finding.Check, finding.Subject, finding.Detail}); finding.Remedy != "" {
			rows = append(rows, []string{"", "", "", "Cure: " + finding.Remedy})
		}
		for _, command := range finding.Commands {
			rows = append(rows, []string{"", "", "", "  " + command})
		}
	}
	return printer.Table(out, "", rows)
}
