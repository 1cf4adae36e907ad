// Command lifeboat-hub decides where applications run, and orders the agents.
package main

import (
	"context"
	"errors"
	"flag"
	"os"

	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drdrill"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drplan"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/ramenconfig"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/uninstall"
	"github.com/lifeboat-dr/lifeboat/pkg/manager"
)

// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

func main() {
	if len(os.Args) > 1 && os.Args[1] == "uninstall" {
		os.Exit(uninstall.Main(os.Args[2:]))
	}
	var maintenance maintenanceOptions
	maintenance.BindFlags(flag.CommandLine)
	var admins tenancy.Admins
	admins.BindFlags(flag.CommandLine)
	concurrentBackups := flag.Int("concurrent-backups", 2, "How many backups run at once on each cluster.")
	manager.Main("lifeboat-hub", Kinds, func(ctx context.Context, settings manager.Settings) error {
		return run(ctx, settings, maintenance, admins.With(settings.Namespace), *concurrentBackups)
	})
}

func run(ctx context.Context, settings manager.Settings, maintenance maintenanceOptions, admins tenancy.Admins, concurrentBackups int) error {
	mgr, err := newManager(ctx, settings, maintenance)
	if err != nil {
		return err
	}
	local := mgr.GetLocalManager()
	if err := errors.Join(
		drpc.Setup(ctx, local, admins, settings.Namespace),
		ramenconfig.Setup(local, admins),
		setupBackups(local, settings.Namespace, admins, concurrentBackups),
		drdrill.Setup(local),
		drplan.Setup(local, admins),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
