// Command lifeboat-agent protects and restores the volumes of one cluster. Its
// subcommand mover is the process of the pods that it starts.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/daemon"
	"github.com/lifeboat-dr/lifeboat/pkg/uninstall"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/agent"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/download"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/inventory"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/keeper"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/mover"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/moverpod"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/precedence"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/pulllink"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/ramen"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/readiness"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/store"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/task"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/vrg"
)

func main() {
	if len(os.Args) > 1 && os.Args[1] == "mover" {
		os.Exit(moverpod.Main(os.Args[2:]))
	}
	if len(os.Args) > 1 && os.Args[1] == "uninstall" {
		os.Exit(uninstall.Main(os.Args[2:], uninstall.Agent))
	}
	if len(os.Args) > 1 && os.Args[1] == "download" {
		os.Exit(download.Main())
	}
	var moverOptions mover.Options
	moverOptions.BindFlags(flag.CommandLine)
	var linkOptions pulllink.Options
	linkOptions.BindFlags(flag.CommandLine)
	daemon.Main("lifeboat-agent", runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme, replicationv1.AddToScheme, snapshotv1.AddToScheme,
		ramendrv1.AddToScheme, lifeboatv1.AddToScheme,
	), func(ctx context.Context, settings daemon.Settings) error {
		return run(ctx, settings, moverOptions, linkOptions)
	})
}

func run(ctx context.Context, settings daemon.Settings, moverOptions mover.Options, linkOptions pulllink.Options) error {
	mgr, err := manager.New(settings.Config, settings.Options)
	if err != nil {
		return fmt.Errorf("connect to the cluster: %w", err)
	}
	stores, keepers, arrivals := &store.Registry{}, &keeper.Desk{}, &precedence.Arrivals{}
	moverOptions.Namespace = settings.Namespace
	movers, err := mover.Setup(ctx, mgr, moverOptions, stores)
	if err != nil {
		return err
	}
	if err := errors.Join(
		daemon.AddProbes(mgr),
		inventory.Setup(mgr),
		pulllink.Setup(mgr, linkOptions),
		agent.Setup(ctx, mgr, settings.Namespace, stores, keepers),
		task.Setup(ctx, mgr, stores, movers, keepers, arrivals),
		ramen.Setup(mgr, stores),
		vrg.Setup(ctx, mgr, stores, movers, arrivals),
		readiness.Setup(mgr),
		volume.SetupReclaimPolicies(mgr),
		mover.SetupSourceFinalizers(mgr),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
