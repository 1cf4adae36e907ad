// Package pod is the process of a mover pod. It knows only its ticket: the
// task, the repositories and every request to a store come from the agent's gate.
package pod

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/broker"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/objectstore"
)

const (
	exitUsage = 2
	// exitStopped is how a shell reports SIGTERM.
	exitStopped = 143

	heartbeat = time.Second
	// gatePatience is how long a pod goes on without its agent.
	gatePatience = 20 * time.Second
	gateRetry    = 200 * time.Millisecond
)

// Dirs are the pod's mounts.
type Dirs struct{ Volume, Cache string }

// Main runs the subcommand and returns its exit code, which is 0 once every outcome, good or bad, is reported.
func Main(args []string) int {
	var dirs Dirs
	flags := flag.NewFlagSet("lifeboat-agent mover", flag.ExitOnError)
	flags.StringVar(&dirs.Volume, "volume", "", "The directory at which the volume is mounted.")
	flags.StringVar(&dirs.Cache, "cache", "", "An empty directory for the repositories' caches.")
	_ = flags.Parse(args) // it exits on an error
	var ticket broker.Ticket
	if json.Unmarshal([]byte(os.Getenv(broker.TicketVariable)), &ticket) != nil || dirs.Volume == "" || dirs.Cache == "" {
		fmt.Fprintf(os.Stderr, "a mover needs --volume, --cache and $%s: leave it to the agent to start one\n", broker.TicketVariable)
		return exitUsage
	}

	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	defer stop()
	err := Run(ctx, ticket, dirs)
	if err == nil {
		return 0
	}
	fmt.Fprintln(os.Stderr, err)
	switch {
	case ctx.Err() != nil:
		return exitStopped
	case errors.Is(err, broker.ErrUnreachable), errors.Is(err, broker.ErrRevoked):
		return broker.ExitNoGate
	}
	return 1
}

// Run does the ticket's task. It stops when the grant ends, so that a pod which
// outlives its agent or its own object leaves the volume alone.
func Run(ctx context.Context, ticket broker.Ticket, dirs Dirs) error {
	client, err := broker.NewClient(ticket)
	if err != nil {
		return err
	}
	w := &worker{gate: client, dirs: dirs}
	err = insist(ctx, func(ctx context.Context) (err error) {
		w.task, err = client.Task(ctx)
		return err
	})
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(w.beat(ctx)) }()
	// Once one store has the volume, waiting for another would hold up the next sync to both.
	delivered, deliver := context.WithCancel(ctx)
	defer deliver()
	var stores errgroup.Group
	for _, target := range w.task.Targets {
		stores.Go(func() error {
			job := ctx
			if w.task.HasLongRetry {
				job = objectstore.WithLongRetry(ctx)
				objectstore.MarkReachable(job) // It has answered the agent.
				context.AfterFunc(delivered, func() { objectstore.EndLongRetry(job) })
			}
			outcome := w.work(job, target)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if outcome.Fault == "" {
				deliver()
			}
			return insist(ctx, func(ctx context.Context) error {
				if err := client.Progress(ctx, w.meter.read()); err != nil {
					return err
				}
				return client.Report(ctx, outcome)
			})
		})
	}
	return stores.Wait()
}

func (w *worker) beat(ctx context.Context) error {
	for pause(ctx, heartbeat) {
		if err := insist(ctx, func(ctx context.Context) error { return w.gate.Progress(ctx, w.meter.read()) }); err != nil {
			return err
		}
	}
	return nil
}

// insist repeats a call while the gate is out of reach, as it is until a new pod's network policy is in place.
func insist(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, gatePatience)
	defer cancel()
	for {
		if err := call(ctx); !errors.Is(err, broker.ErrUnreachable) || !pause(ctx, gateRetry) {
			return err
		}
	}
}

func pause(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}
