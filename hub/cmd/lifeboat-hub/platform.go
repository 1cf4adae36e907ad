package main

import (
	"context"
	"errors"
	"fmt"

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
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupbucket"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/backupbucket/keeper"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drcluster"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpolicy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/metrics"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/direct"
	"github.com/lifeboat-dr/lifeboat/hub/internal/uninstall"
	"github.com/lifeboat-dr/lifeboat/pkg/manager"
)

// Kinds are all that the hub manager reads or writes.
var Kinds = runtime.NewSchemeBuilder(
	clientgoscheme.AddToScheme, ramendrv1.AddToScheme, lifeboatv1.AddToScheme, appsv1.AddToScheme, viewv1.AddToScheme,
	workv1.Install, clusterv1.Install, clusterv1beta1.Install, clusterv1beta2.Install,
)

// newManager returns a manager that has not been started. Its links end with ctx.
func newManager(ctx context.Context, settings manager.Settings, times maintenanceOptions) (mcmanager.Manager, error) {
	if err := times.validate(); err != nil {
		return nil, err
	}
	links := &direct.Provider{}
	mgr, err := mcmanager.New(settings.Config, links, settings.Options)
	if err != nil {
		return nil, fmt.Errorf("connect to the hub: %w", err)
	}
	local := mgr.GetLocalManager()
	secrets := secrets.New(local, settings.Namespace)
	return mgr, errors.Join(
		manager.AddProbes(local),
		fleet.AddIndexes(ctx, local.GetFieldIndexer()),
		links.Setup(ctx, mgr, secrets),
		direct.SetupLinks(mgr),
		clusteragent.Setup(local, secrets, times.Chores),
		backupbucket.Setup(local, secrets),
		keeper.Setup(local, times.Scheduler),
		drcluster.Setup(ctx, local),
		drpolicy.Setup(local),
		metrics.SetupFleet(local),
		uninstall.SetupAddOn(local),
	)
}
