package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// Main runs a package's tests against one lab, to which it first sets fleet.
func Main(m *testing.M, fleet **Fleet) {
	// After each restart of the hub manager, deleting a backup waits out a lease.
	err := lab.Temporary(lab.Options{HubFlags: []string{"--keeper-lease-duration=10s"}}, func(_ context.Context, l *lab.Lab) (err error) {
		if *fleet, err = Connect(l); err == nil && m.Run() != 0 {
			err = errors.New("a test failed")
		}
		return err
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
