package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/join"
	"github.com/lifeboat-dr/lifeboat/pkg/durationflag"
)

func newJoinCommand(flags *genericclioptions.ConfigFlags) *cobra.Command {
	member := memberFlags{hub: flags}
	options := join.Options{Proxy: map[join.ProxyVariable]string{}}
	command := &cobra.Command{
		Use:   "join NAME --context CLUSTER",
		Short: "Install or upgrade the agent on a cluster, and register it with the hub",
		Long:  "The hub gets a token for the cluster that expires, and that it renews. Joining again replaces the token, and revokes all earlier ones.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return member.run(cmd, args[0], "joined", func(ctx context.Context, m join.Member) error { return m.Join(ctx, options) })
		},
	}
	member.bind(command)
	command.Flags().StringVar(&options.Image, "image", "", "The agent's image (default: the hub manager's)")
	command.Flags().StringSliceVar(&options.PullSecrets, "image-pull-secret", nil, "A Secret in the cluster's namespace lifeboat-system to pull it with")
	for flag, variable := range map[string]join.ProxyVariable{"http-proxy": join.HTTPProxy, "https-proxy": join.HTTPSProxy, "no-proxy": join.NoProxy} {
		command.Flags().Func(flag, fmt.Sprintf("The `value` of %s for the agent and its movers, or empty for none (default: as it is)", variable), func(value string) error {
			options.Proxy[variable] = value
			return nil
		})
	}
	command.Flags().StringArrayVar(&options.Identity.AccountAnnotations, "service-account-annotation", nil,
		"`KEY=VALUE` for the agent's service account, such as its cloud role, or KEY- to remove one (default: as they are)")
	command.Flags().StringArrayVar(&options.Identity.PodLabels, "pod-label", nil, "`KEY=VALUE` for the agent's pod, or KEY- to remove one (default: as they are)")
	command.Flags().StringVarP(&options.Server, "server", "s", "", "The cluster's URL as the hub reaches it (default: the context's)")
	command.Flags().BoolVar(&options.Replace, "replace", false, "Take the name of a cluster that is gone for good")
	command.Flags().BoolVar(&options.Wait, "wait", true, "Wait until the hub hears the agent, and has renewed its token")
	return command
}

// memberFlags choose the two clusters of join and leave. There --context names the spoke.
type memberFlags struct {
	hub                 *genericclioptions.ConfigFlags
	context, kubeconfig string
	hubOnly             bool
	timeout             time.Duration
}

func (f *memberFlags) bind(command *cobra.Command) {
	command.Flags().StringVar(&f.context, "context", "", "The cluster's context")
	command.Flags().StringVar(&f.kubeconfig, "cluster-kubeconfig", "", "The cluster's kubeconfig (default: the hub's)")
	command.Flags().StringVar(f.hub.Context, "hub-context", "", "The hub's context (default: the current one)")
	command.Flags().Var(durationflag.New(&f.timeout, 5*time.Minute), "timeout", "How long to try")
}

func (f *memberFlags) run(cmd *cobra.Command, name, outcome string, do func(context.Context, join.Member) error) (err error) {
	if f.timeout <= 0 {
		return fmt.Errorf("--timeout is %v: give a duration such as 5m", f.timeout)
	}
	member := join.Member{Name: name, Progress: cmd.ErrOrStderr()}
	if !f.hubOnly {
		if f.context == "" && f.kubeconfig == "" {
			return errors.New("name the cluster's context with --context")
		}
		rules := clientcmd.NewDefaultClientConfigLoadingRules()
		rules.ExplicitPath = cmp.Or(f.kubeconfig, *f.hub.KubeConfig)
		member.Spoke, err = clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context}).ClientConfig()
		if err != nil {
			return err
		}
	}
	if member.Hub, err = f.hub.ToRESTConfig(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), f.timeout)
	defer cancel()
	if err := do(ctx, member); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), "cluster", name, outcome)
	return err
}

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
