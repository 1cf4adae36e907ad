package everyday

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/app"
	"github.com/lifeboat-dr/lifeboat/e2e/harness/lab"
)

// fleet is the shared lab. Tests keep to namespaces of their own, and call t.Parallel unless they
// disturb a cluster or all of its applications. One that does leaves the lab whole again.
var fleet *app.Fleet

func TestMain(m *testing.M) {
	// After each restart of the hub manager, deleting a backup waits out a lease.
	err := lab.Temporary(lab.Options{HubFlags: []string{"--keeper-lease-duration=10s"}}, func(_ context.Context, l *lab.Lab) (err error) {
		if fleet, err = app.Connect(l); err == nil && m.Run() != 0 {
			err = errors.New("a test failed")
		}
		return err
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
