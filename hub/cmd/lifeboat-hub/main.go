// Command lifeboat-hub decides where applications run, and orders the agents.
package main

import (
	"context"
	"errors"
	"flag"
	"os"

	"github.com/lifeboat-dr/lifeboat/hub/internal/drill"
	"github.com/lifeboat-dr/lifeboat/hub/internal/drpc"
	"github.com/lifeboat-dr/lifeboat/hub/internal/plan"
	"github.com/lifeboat-dr/lifeboat/hub/internal/platform"
	"github.com/lifeboat-dr/lifeboat/hub/internal/ramen"
	"github.com/lifeboat-dr/lifeboat/hub/internal/teardown"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/pkg/daemon"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "uninstall" {
		os.Exit(teardown.Main(os.Args[2:]))
	}
	var keeping platform.Keeping
	keeping.BindFlags(flag.CommandLine)
	var admins tenancy.Admins
	admins.BindFlags(flag.CommandLine)
	concurrentBackups := flag.Int("concurrent-backups", 2, "How many backups run at once on each cluster.")
	daemon.Main("lifeboat-hub", platform.Kinds, func(ctx context.Context, settings daemon.Settings) error {
		return run(ctx, settings, keeping, admins.With(settings.Namespace), *concurrentBackups)
	})
}

func run(ctx context.Context, settings daemon.Settings, keeping platform.Keeping, admins tenancy.Admins, concurrentBackups int) error {
	mgr, err := platform.NewManager(ctx, settings, keeping)
	if err != nil {
		return err
	}
	local := mgr.GetLocalManager()
	if err := errors.Join(
		drpc.Setup(ctx, local, admins, settings.Namespace),
		ramen.Setup(local, admins),
		setupBackups(local, settings.Namespace, admins, concurrentBackups),
		drill.Setup(local),
		plan.Setup(local, admins),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
