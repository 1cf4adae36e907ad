// Command chaos moves, backs up and restores applications at random while it breaks a lab,
// and then checks the history against every promise. docs/development/reliability.md describes it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab/skew"
)

// settings are the flags.
type settings struct {
	first, seeds uint64
	parallel     int
	// A seed's faults end after so many actions, or after the duration if that is set.
	actions int64
	// restores is how many restores a seed compares at least.
	restores int
	duration time.Duration
	// faults narrows the random faults to the kinds that have this in their name.
	faults string
	logs   string
	keep   bool
}

func main() {
	var given settings
	flag.Uint64Var(&given.first, "seed", 1, "the first seed")
	flag.Uint64Var(&given.seeds, "seeds", 10, "how many seeds to play, each in a new lab")
	flag.IntVar(&given.parallel, "parallel", runtime.NumCPU(), "how many seeds to play at once")
	flag.Int64Var(&given.actions, "actions", 150, "end a seed's faults after so many actions")
	flag.IntVar(&given.restores, "restores", 10, "fail a seed that compares fewer restores")
	flag.DurationVar(&given.duration, "duration", 0, "end them after this time instead")
	flag.StringVar(&given.faults, "faults", "", "draw only the faults that have this in their name, such as link or store")
	flag.StringVar(&given.logs, "logs", "", "the directory for labs and timelines; by default a temporary one")
	flag.BoolVar(&given.keep, "keep", false, "keep them also for the seeds that pass")
	flag.Parse()
	if flag.NArg() > 0 || given.seeds < 1 || given.parallel < 1 || given.actions < 1 || given.duration < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := given.run(); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func (s settings) run() (err error) {
	if len(s.faultGroups()) == 0 {
		return fmt.Errorf("no fault has %q in its name: see docs/development/reliability.md", s.faults)
	}
	if !skew.Supported {
		fmt.Println("Clocks can't be shifted on this platform, so the sites' will agree.")
	}
	ctrllog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	if s.logs == "" {
		if s.logs, err = os.MkdirTemp("", "lifeboat-chaos-"); err != nil {
			return err
		}
		defer func() { _ = os.Remove(s.logs) }() // It stays if a seed has left something.
	}
	var (
		seeds    errgroup.Group
		printing sync.Mutex
		total    tally
	)
	seeds.SetLimit(s.parallel)
	for seed := s.first; seed < s.first+s.seeds && ctx.Err() == nil; seed++ {
		seeds.Go(func() error {
			v := s.judge(ctx, seed, filepath.Join(s.logs, fmt.Sprint("seed-", seed)))
			printing.Lock()
			defer printing.Unlock()
			fmt.Print(v)
			total.add(v)
			return v.err
		})
	}
	err = seeds.Wait()
	fmt.Print(&total)
	if err != nil {
		return errors.New("not every seed passed")
	}
	return ctx.Err()
}
