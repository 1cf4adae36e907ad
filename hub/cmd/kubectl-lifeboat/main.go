// Command kubectl-lifeboat is Lifeboat's kubectl plugin. It speaks to the hub.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/cli/printer"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// requestTimeout stands in for --request-timeout, so that a hub that hangs is soon called unreachable.
const requestTimeout = 20 * time.Second

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	root := newRootCommand(plugin{flags: genericclioptions.NewConfigFlags(true), connect: connect, isTerminal: printer.IsTerminal})
	// kubectl completes a plugin's arguments by running a program of this name.
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl_complete-") {
		root.SetArgs(append([]string{cobra.ShellCompRequestCmd}, os.Args[1:]...))
	}
	code := execute(ctx, root)
	stop()
	os.Exit(int(code))
}

func newRootCommand(p plugin) *cobra.Command {
	root := &cobra.Command{
		Use:          "kubectl-lifeboat",
		Short:        "Look after the applications that Lifeboat protects",
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl lifeboat"},
		Version:      version.String(),
		SilenceUsage: true, SilenceErrors: true,
	}
	flags := p.flags
	flags.AddFlags(root.PersistentFlags())
	allowDays(root.PersistentFlags().Lookup("request-timeout"))
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return fail(exitUsage, "%w", err) })
	root.AddCommand(newStatusCommand(p), newDescribeCommand(p), newDoctorCommand(p), newVersionCommand(), newManualCommand())
	root.AddCommand(newProtectCommand(p), newUnprotectCommand(p), newDrillCommand(p))
	root.AddCommand(newFailoverCommand(p), newRelocateCommand(p), newRollbackCommand(p), newAbortCommand(p), newEvacuateCommand(p))
	backup := newBackupCommand(p)
	backup.AddCommand(newBackupVerifyCommand(p))
	root.AddCommand(backup, newRestoreCommand(p), newScheduleCommand(p), newBucketCommand(p))
	root.AddCommand(newPolicyCommand(p), newCoverageCommand(p))
	root.AddCommand(newJoinCommand(flags), newLeaveCommand(flags), newAdminNamespaceCommand(p), newHubCommand(p))
	root.AddCommand(newDashboardCommand(flags), newReportCommand(p))
	return root
}

// connect returns a client of the hub, and the namespace that kubectl would use.
func connect(flags *genericclioptions.ConfigFlags) (hub client.Client, namespace string, err error) {
	if namespace, _, err = flags.ToRawKubeConfigLoader().Namespace(); err != nil {
		return nil, "", err
	}
	config, err := flags.ToRESTConfig()
	if err != nil {
		return nil, "", err
	}
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = cmp.Or(config.Timeout, requestTimeout), -1
	scheme, err := newScheme()
	if err != nil {
		return nil, "", err
	}
	hub, err = client.NewWithWatch(config, client.Options{Scheme: scheme})
	return hub, namespace, err
}

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(corev1.AddToScheme(scheme), coordinationv1.AddToScheme(scheme), clusterv1.Install(scheme), clusterv1beta1.Install(scheme),
		dr.AddToScheme(scheme), lifeboatv1.AddToScheme(scheme), viewv1.AddToScheme(scheme))
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the plugin's version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "kubectl-lifeboat", version.String())
			return err
		},
	}
}
