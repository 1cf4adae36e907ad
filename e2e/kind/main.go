// Command kind runs a hub and two spokes on kind, installs Lifeboat from its packages, and tests it there.
// The Makefile builds what it needs. See docs/development/kind.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/checkout"
)

func main() {
	ctrllog.SetLogger(zap.New())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := dispatch(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "kind lab:", err)
		os.Exit(1)
	}
}

func dispatch(ctx context.Context) (err error) {
	l := &lab{runID: time.Now().UTC().Format("20060102-150405")}
	flag.BoolVar(&l.ocm, "ocm", false, "register the spokes with Open Cluster Management, instead of joining them directly")
	flag.StringVar(&l.ocmCharts, "ocm-charts", "", "the Helm repository or the directory that has OCM's charts")
	flag.BoolVar(&l.csi, "csi", false, "use the CSI host-path driver and its snapshots, instead of kind's own volumes")
	flag.StringVar(&l.archive, "image", "", "the archive of Lifeboat's image")
	flag.StringVar(&l.chart, "chart", "", "the packaged hub chart")
	flag.Parse()
	if l.root, err = checkout.Find(); err != nil {
		return err
	}
	switch verb, packaged := flag.Arg(0), l.archive != "" && l.chart != ""; {
	case verb == "up" && packaged:
		return l.up(ctx)
	case verb == "test" && packaged:
		return l.test(ctx)
	case verb == "down":
		return l.down(ctx)
	}
	return errors.New("run make kind-up, make kind-test or make kind-down")
}

type step struct {
	name string
	do   func(context.Context) error
}

// perform stops at the first step that fails.
func perform(ctx context.Context, steps ...step) error {
	for _, s := range steps {
		fmt.Printf("...  %s\n", s.name)
		began := time.Now()
		if err := s.do(ctx); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
		fmt.Printf("ok   %s (%s)\n", s.name, time.Since(began).Round(time.Second))
	}
	return nil
}

// inTurn joins several parts into one step.
func inTurn(parts ...func(context.Context) error) func(context.Context) error {
	return func(ctx context.Context) error {
		for _, part := range parts {
			if err := part(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}
