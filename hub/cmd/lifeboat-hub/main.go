// Command lifeboat-hub decides where applications run, and orders the agents.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	clusterv1beta1 "open-cluster-management.io/api/cluster/v1beta1"
	clusterv1beta2 "open-cluster-management.io/api/cluster/v1beta2"
	workv1 "open-cluster-management.io/api/work/v1"
	mcmanager "sigs.k8s.io/multicluster-runtime/pkg/manager"

	appsv1 "github.com/lifeboat-dr/lifeboat/api/apps/v1"
	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/copies"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/expiry"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backup/queue"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupbucket"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupbucket/catalog"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupbucket/keeper"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupbucket/verify"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupschedule"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/downloadrequest"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drcluster"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drdrill"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drplan"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpolicy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/hubsave"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/ramenconfig"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/restore"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/traffic"
	"github.com/lifeboat-dr/lifeboat/hub/internal/coverage"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
	"github.com/lifeboat-dr/lifeboat/hub/internal/requester"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/agenttask"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/direct"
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
	var webhook requester.Options
	webhook.BindFlags(flag.CommandLine)
	concurrentBackups := flag.Int("concurrent-backups", 2, "How many backups run at once on each cluster.")
	manager.Main("lifeboat-hub", Kinds, func(ctx context.Context, settings manager.Settings) error {
		return run(ctx, settings, maintenance, admins, webhook, *concurrentBackups)
	})
}

func run(ctx context.Context, settings manager.Settings, maintenance maintenanceOptions, admins tenancy.Admins, webhook requester.Options, concurrentBackups int) error {
	if err := maintenance.validate(); err != nil {
		return err
	}
	if concurrentBackups < 1 {
		return fmt.Errorf("--concurrent-backups is %d: give 1 or more", concurrentBackups)
	}
	links := &direct.Provider{}
	mgr, err := mcmanager.New(settings.Config, links, settings.Options)
	if err != nil {
		return fmt.Errorf("connect to the hub: %w", err)
	}
	local := mgr.GetLocalManager()
	if admins, err = admins.Watch(ctx, local, settings.Namespace); err != nil {
		return err
	}
	signer, err := requester.Setup(ctx, local, settings.Namespace, webhook)
	if err != nil {
		return err
	}
	keys := secrets.New(local, settings.Namespace)
	if err := errors.Join(
		manager.AddProbes(local),
		manager.AddHeartbeat(local, settings),
		fleet.AddIndexes(ctx, local.GetFieldIndexer()),
		links.Setup(ctx, mgr, keys),
		direct.SetupLinks(mgr),
		direct.SetupRenewal(local, keys),
		clusteragent.Setup(local, keys, admins, maintenance.Chores),
		backupbucket.Setup(local, keys),
		keeper.Setup(local, maintenance.Scheduler),
		drcluster.Setup(ctx, local),
		drpolicy.Setup(local),
		metrics.SetupFleet(local),
		coverage.SetupMetrics(local),
		uninstall.SetupAddOn(local),
		drpc.Setup(ctx, local, admins, settings.Namespace, signer),
		traffic.Setup(local, admins),
		ramenconfig.Setup(local, admins),
		agenttask.SetupJanitor(local),
		backup.Setup(local, admins, keys, signer),
		queue.Setup(local, admins, concurrentBackups),
		expiry.Setup(local),
		copies.Setup(local, admins, signer),
		backupschedule.Setup(local, admins, signer),
		restore.Setup(local, admins, keys, signer),
		downloadrequest.Setup(local, admins, keys),
		catalog.Setup(local, settings.Namespace, admins),
		verify.Setup(local),
		hubsave.Setup(local, keys, admins),
		metrics.SetupBackups(local),
		metrics.SetupVerification(local),
		drdrill.Setup(local, signer),
		drplan.Setup(local, admins, signer),
	); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// Kinds are all that the hub manager reads or writes.
var Kinds = runtime.NewSchemeBuilder(
	clientgoscheme.AddToScheme, ramendrv1.AddToScheme, lifeboatv1.AddToScheme, appsv1.AddToScheme, viewv1.AddToScheme,
	workv1.Install, clusterv1.Install, clusterv1beta1.Install, clusterv1beta2.Install,
)
