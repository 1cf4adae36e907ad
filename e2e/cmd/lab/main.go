// Command lab runs a hub and two sites as local processes. See docs/development/lab.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

func main() {
	ctrllog.SetLogger(zap.New())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := newCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

// action is the body of a command, given the value of --dir.
type action func(ctx context.Context, dir string, args []string) error

func newCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "lab", Short: "Run a hub and two sites as local processes", Version: version.String(), SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	dir := root.PersistentFlags().String("dir", ".lab", "the lab's directory; labs in different directories run side by side")
	add := func(use, short string, run action) *cobra.Command {
		command := &cobra.Command{
			Use: use, Short: short, Hidden: short == "",
			RunE: func(cmd *cobra.Command, args []string) error {
				if *dir == "" || len(args) != len(strings.Fields(use))-1 {
					return fmt.Errorf("usage: lab %s [--dir DIRECTORY]", use)
				}
				return run(cmd.Context(), *dir, args)
			},
		}
		root.AddCommand(command)
		return command
	}
	var wiring lab.Wiring
	var upFlags flag.FlagSet
	wiring.BindFlags(&upFlags)
	add("up", "Make a new lab, and return when it is ready", func(ctx context.Context, dir string, _ []string) error {
		return up(ctx, dir, wiring)
	}).Flags().AddGoFlagSet(&upFlags)
	add("down", "Stop all that the lab started", down)
	add("kill hub|east|west", "SIGKILL a whole cluster, its store included; its disks stay", fault((*lab.Lab).Kill))
	add("start hub|east|west", "Bring a cluster back at the same addresses", opened(start))
	add("wipe hub", "Replace the hub by an empty one, with Lifeboat installed", opened(wipe))
	add("cut east|west", "Make a site's link to the hub hang", fault((*lab.Lab).Cut))
	add("heal east|west", "Mend a cut link", fault((*lab.Lab).Heal))
	add("volume east|west NAMESPACE/PVC", "Print the directory that holds a volume's files", opened(volume))
	add("serve ROLE CLUSTER", "", opened(serve))
	return root
}

func opened(run func(context.Context, *lab.Lab, []string) error) action {
	return func(ctx context.Context, dir string, args []string) error {
		l, err := lab.Open(dir)
		if err != nil {
			return err
		}
		return run(ctx, l, args)
	}
}

func fault(run func(*lab.Lab, string) error) action {
	return opened(func(_ context.Context, l *lab.Lab, args []string) error { return run(l, args[0]) })
}

func up(ctx context.Context, dir string, wiring lab.Wiring) error {
	began := time.Now()
	l, err := lab.Up(ctx, dir, lab.Options{Wiring: wiring, Detached: true})
	if err != nil {
		return err
	}
	fmt.Printf("The lab is up after %.1f s.\n", time.Since(began).Seconds())
	for _, name := range []string{lab.Hub, lab.East, lab.West} {
		fmt.Printf("  %-4s  %s\n", name, l.Kubeconfig(name))
	}
	return nil
}

func down(_ context.Context, dir string, _ []string) error {
	l, err := lab.Open(dir)
	if errors.Is(err, lab.ErrDown) {
		return nil
	}
	if err != nil {
		return err
	}
	return l.Down()
}

func start(ctx context.Context, l *lab.Lab, args []string) error { return l.Start(ctx, args[0]) }

func wipe(ctx context.Context, l *lab.Lab, args []string) error { return l.Wipe(ctx, args[0]) }

func serve(ctx context.Context, l *lab.Lab, args []string) error {
	return l.Serve(ctx, lab.Role(args[0]), args[1])
}

func volume(ctx context.Context, l *lab.Lab, args []string) error {
	namespace, pvc, _ := strings.Cut(args[1], "/")
	if namespace == "" || pvc == "" || strings.Contains(pvc, "/") {
		return fmt.Errorf("%q does not name a volume: write NAMESPACE/PVC", args[1])
	}
	dir, err := l.Volume(ctx, args[0], namespace, pvc)
	if err == nil {
		fmt.Println(dir)
	}
	return err
}
