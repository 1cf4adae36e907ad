package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/dashboard"
)

func newDashboardCommand(flags *genericclioptions.ConfigFlags) *cobra.Command {
	var port uint16
	command := &cobra.Command{
		Use:   "dashboard",
		Short: "Serve a live, read-only page of sites, applications, drills and backups",
		Long: `Serve a live, read-only page on 127.0.0.1, under your own credentials, until you interrupt it.
It shows every namespace that you may list, or only the one that --namespace names.`,
		Example: "  kubectl lifeboat dashboard --port 8480",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return serveDashboard(cmd, flags, port) },
	}
	command.Flags().Uint16Var(&port, "port", 0, "The port on 127.0.0.1. The default is any that is free")
	return command
}

func serveDashboard(cmd *cobra.Command, flags *genericclioptions.ConfigFlags, port uint16) error {
	namespace, named, err := flags.ToRawKubeConfigLoader().Namespace()
	if err != nil {
		return err
	}
	config, err := flags.ToRESTConfig()
	if err != nil {
		return err
	}
	server, err := dashboard.Listen(cmd.Context(), config, dashboard.Scope{Namespace: namespace, Only: named}, port)
	if errors.Is(err, dashboard.ErrNoHub) {
		return fail(exitUnreachable, "%w", err)
	} else if err != nil {
		return explain(err)
	}
	cmd.PrintErrln("Open this URL, and keep it to yourself. Ctrl-C ends the dashboard.")
	if _, err := fmt.Fprintln(cmd.OutOrStdout(), server.URL()); err != nil {
		return err
	}
	return server.Serve(cmd.Context())
}
