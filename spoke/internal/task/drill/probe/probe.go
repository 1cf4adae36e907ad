// Package probe is the process with which a drill tests its NetworkPolicy. It opens TCP connections to the agent, and sends nothing.
package probe

import (
	"context"
	"fmt"
	"net"
	"os"
	"time"
)

// Expectation is what a probe waits for.
type Expectation string

// The expectations.
const (
	Reachable Expectation = "reachable"
	Blocked   Expectation = "blocked"
)

// ExitUnexpected is the exit code of a probe that ran, and did not find what it expected.
const ExitUnexpected = 3

const (
	// timeout is how long a network plugin may take to program a policy for a new pod.
	timeout     = 15 * time.Second
	dialTimeout = time.Second
	dialEvery   = 100 * time.Millisecond
	// blockedAfter connections must fail in a row, since a single one may fail by chance.
	blockedAfter = 3
)

// Command runs a probe from the agent's image.
func Command(expect Expectation, address string) []string {
	return []string{"lifeboat-agent", "probe", string(expect), address}
}

// Main takes the arguments after the subcommand, and returns the exit code.
func Main(args []string) int {
	if len(args) != 2 || Expectation(args[0]) != Reachable && Expectation(args[0]) != Blocked {
		fmt.Fprintln(os.Stderr, "usage: lifeboat-agent probe reachable|blocked HOST:PORT")
		return 2
	}
	deadline := time.Now().Add(timeout)
	again := func() bool {
		time.Sleep(dialEvery)
		return time.Now().Before(deadline)
	}
	if err := await(Expectation(args[0]), func() error { return dial(args[1]) }, again); err != nil {
		fmt.Fprintf(os.Stderr, "the agent at %s %v\n", args[1], err)
		return ExitUnexpected
	}
	return 0
}

func dial(address string) error {
	connection, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(context.Background(), "tcp", address)
	if err == nil {
		_ = connection.Close() // It was reached, whatever becomes of the connection.
	}
	return err
}

// await dials until the expectation holds, for as long as again allows.
func await(expect Expectation, dial func() error, again func() bool) error {
	for failures := 0; ; {
		err := dial()
		if failures++; err == nil {
			failures = 0
		}
		switch {
		case expect == Reachable && err == nil, expect == Blocked && failures == blockedAfter:
			return nil
		case again():
		case expect == Reachable:
			return fmt.Errorf("cannot be reached: %w", err)
		default:
			return fmt.Errorf("can still be reached after %s", timeout)
		}
	}
}
