package main

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/hubrestore"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/durationflag"
)

type hubRestoreOptions struct {
	from, fromContext, server, save, hubNamespace string
	dryRun, yes                                   bool
	timeout                                       time.Duration
}

func newHubCommand(p plugin) *cobra.Command {
	var o hubRestoreOptions
	command := &cobra.Command{
		Use: "restore --from KUBECONFIG", Short: "Rebuild a new hub from one surviving cluster",
		Long: "Run it against a hub on which Lifeboat is freshly installed. It reads the lost hub's newest save through the survivor's agent, shows what it will create, and asks. " +
			"It then creates the objects, with the buckets' credentials and keys that the survivor holds, links the survivor, and says what is left to do. " +
			"It moves no application, and repeats no action. It refuses while the old hub is alive. It is safe to run again, also from another survivor.",
		Example: "kubectl lifeboat hub restore --from west.kubeconfig", Args: takes(0), RunE: p.run(o.run),
	}
	flags := command.Flags()
	flags.StringVar(&o.from, "from", "", "The `file` with an administrator's kubeconfig of the survivor")
	flags.StringVar(&o.fromContext, "from-context", "", "The survivor's context in that file (default: its current one)")
	flags.StringVar(&o.server, "cluster-server", "", "The survivor's URL as the hub reaches it (default: the kubeconfig's)")
	flags.StringVar(&o.save, "save", "", "A save that --dry-run lists (default: the newest)")
	flags.BoolVar(&o.dryRun, "dry-run", false, "Only show what would be created")
	flags.Var(durationflag.New(&o.timeout, 10*time.Minute), "timeout", "How long to try, before the question and again after it")
	bindHubNamespace(command, &o.hubNamespace)
	bindYes(command, &o.yes)
	return group("hub", "Recover from the loss of the hub", command)
}

func (o *hubRestoreOptions) run(ctx context.Context, s *session, _ []string) (err error) {
	restore := hubrestore.Restore{Hub: s.hub, HubNamespace: o.hubNamespace, Save: strings.TrimSpace(o.save), Server: strings.TrimSpace(o.server), Progress: s.log}
	if _, err := time.Parse(lifeboatv1.HubSaveTimeLayout, restore.Save); err != nil && restore.Save != "" {
		return fail(exitUsage, "--save %q is not the name of a save, such as 20270131-080000.000: --dry-run lists them", o.save)
	}
	if o.timeout <= 0 {
		return fail(exitUsage, "--timeout is %v: give a duration such as 10m", o.timeout)
	}
	if restore.Survivor, err = o.survivor(); err != nil {
		return err
	}
	if restore.HubConfig, err = s.flags.ToRESTConfig(); err != nil {
		return err
	}
	reading, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	prepared, err := restore.Prepare(reading)
	if refusal, refused := errors.AsType[hubrestore.Refusal](err); refused {
		return fail(exitRefused, "nothing was changed, since %w", refusal)
	} else if err != nil {
		return err
	}
	if o.dryRun {
		defer prepared.DescribeAlternatives(s.out)
		return prepared.Describe(s.out, time.Now())
	}
	if err := cmp.Or(prepared.Describe(s.log, time.Now()), s.confirm(ctx, o.yes, "Restore the hub?")); err != nil {
		return err
	}
	writing, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	outcome, err := prepared.Run(writing)
	if err != nil {
		code := exitFailed
		if errors.Is(writing.Err(), context.DeadlineExceeded) {
			code = exitTimeout
		}
		return fail(code, "the restore has not ended, and goes on if you run it again: %s", err.Error())
	}
	if err = outcome.Err(); err == nil {
		printer.Line(s.out, "The hub is restored.")
	}
	if outcome.Print(s.out, time.Now()); err != nil {
		return fail(exitRefused, "%w", err)
	}
	return nil
}

// survivor reads only the named file. The usual loader would fall back to the cluster that the plugin runs in.
func (o *hubRestoreOptions) survivor() (*rest.Config, error) {
	path := strings.TrimSpace(o.from)
	if path == "" {
		return nil, fail(exitUsage, "name the kubeconfig of a cluster that has survived with --from")
	}
	file, err := (&clientcmd.ClientConfigLoadingRules{ExplicitPath: path}).Load()
	if err != nil {
		return nil, fail(exitUsage, "--from is not a kubeconfig that can be read (%s): give the path of the survivor's", err.Error())
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, strings.TrimSpace(o.fromContext), &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, fail(exitUsage, "%s names no usable cluster (%s): choose one of its contexts with --from-context", path, err.Error())
	}
	config.Timeout = requestTimeout
	return config, nil
}
