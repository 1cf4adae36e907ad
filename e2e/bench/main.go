// Command bench measures the shipped binaries against their targets. Each suite has a lab of its own.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/lifeboat-dr/lifeboat/e2e/app"
	"github.com/lifeboat-dr/lifeboat/e2e/lab"
	"github.com/lifeboat-dr/lifeboat/e2e/lab/cluster"
)

var errMissed = errors.New("a target was missed")

// settings are the flags that suites share.
type settings struct {
	runs   int
	kill   bool
	wiring lab.Wiring
}

type suite struct {
	name    string
	measure func(context.Context, *app.Fleet, settings) error
}

var suites = []suite{
	{"actions", timeActions},
	{"standby", timeWarmFailovers},
	{"queue", countDrainWrites},
}

func main() {
	var (
		given settings
		names []string
	)
	for _, s := range suites {
		names = append(names, s.name)
	}
	only := flag.String("suite", "", "run only this one of "+strings.Join(names, ", "))
	flag.IntVar(&given.runs, "runs", 20, "how often to fail over and relocate back")
	flag.BoolVar(&given.kill, "kill", true, "kill east before each failover; otherwise it stays alive")
	given.wiring.BindFlags(flag.CommandLine)
	flag.Parse()
	if given.runs < 1 || flag.NArg() > 0 || (*only != "" && !slices.Contains(names, *only)) {
		flag.Usage()
		os.Exit(2)
	}
	fmt.Printf("%d cores; stand-in storage and node; kube-controller-manager at --kube-api-qps=%d, not 20.\n", runtime.NumCPU(), cluster.ControllerQPS)
	var failures []error
	for _, s := range suites {
		if *only == "" || *only == s.name {
			failures = append(failures, s.run(given))
		}
	}
	if err := errors.Join(failures...); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (s suite) run(given settings) error {
	fmt.Printf("\nSuite %s\n", s.name)
	err := lab.Temporary(lab.Options{Wiring: given.wiring}, func(ctx context.Context, l *lab.Lab) error {
		fleet, err := app.Connect(l)
		if err != nil {
			return err
		}
		return s.measure(ctx, fleet, given)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}
