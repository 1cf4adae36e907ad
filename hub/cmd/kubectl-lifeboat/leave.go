package main

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/join"
)

func newLeaveCommand(flags *genericclioptions.ConfigFlags) *cobra.Command {
	member := memberFlags{hub: flags}
	var force bool
	command := &cobra.Command{
		Use:   "leave NAME --context CLUSTER",
		Short: "Undo join. Applications, volumes and buckets stay",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return member.run(cmd, args[0], "left", func(ctx context.Context, m join.Member) error { return m.Leave(ctx, force) })
		},
	}
	member.bind(command)
	command.Flags().BoolVar(&member.hubOnly, "hub-only", false, "Only remove the cluster from the hub, as for one that is gone")
	command.Flags().BoolVar(&force, "force", false, "Leave even while the cluster protects applications, or is busy")
	command.MarkFlagsMutuallyExclusive("hub-only", "context")
	command.MarkFlagsMutuallyExclusive("hub-only", "cluster-kubeconfig")
	return command
}
