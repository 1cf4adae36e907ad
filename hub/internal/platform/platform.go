// Package platform assembles the hub manager with all that applications rest
// on: links, agents, buckets, clusters and policies.
package platform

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
	"github.com/lifeboat-dr/lifeboat/hub/internal/agents"
	"github.com/lifeboat-dr/lifeboat/hub/internal/bucket"
	"github.com/lifeboat-dr/lifeboat/hub/internal/directlink"
	"github.com/lifeboat-dr/lifeboat/hub/internal/drcluster"
	"github.com/lifeboat-dr/lifeboat/hub/internal/drpolicy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleetmetrics"
	"github.com/lifeboat-dr/lifeboat/hub/internal/keyring"
	"github.com/lifeboat-dr/lifeboat/hub/internal/provider"
	"github.com/lifeboat-dr/lifeboat/hub/internal/scheduler"
	"github.com/lifeboat-dr/lifeboat/hub/internal/teardown"
	"github.com/lifeboat-dr/lifeboat/pkg/daemon"
)

// Kinds are all that the hub manager reads or writes.
var Kinds = runtime.NewSchemeBuilder(
	clientgoscheme.AddToScheme, ramendrv1.AddToScheme, lifeboatv1.AddToScheme, appsv1.AddToScheme, viewv1.AddToScheme,
	workv1.Install, clusterv1.Install, clusterv1beta1.Install, clusterv1beta2.Install,
)

// NewManager returns a manager that has not been started. Its links end with ctx.
func NewManager(ctx context.Context, settings daemon.Settings, keeping Keeping) (mcmanager.Manager, error) {
	if err := keeping.validate(); err != nil {
		return nil, err
	}
	links := &provider.Provider{}
	mgr, err := mcmanager.New(settings.Config, links, settings.Options)
	if err != nil {
		return nil, fmt.Errorf("connect to the hub: %w", err)
	}
	local := mgr.GetLocalManager()
	secrets := keyring.New(local, settings.Namespace)
	return mgr, errors.Join(
		daemon.AddProbes(local),
		fleet.AddIndexes(ctx, local.GetFieldIndexer()),
		links.Setup(ctx, mgr, secrets),
		directlink.Setup(mgr),
		agents.Setup(local, secrets, keeping.Chores),
		bucket.Setup(local, secrets),
		scheduler.Setup(local, keeping.Scheduler),
		drcluster.Setup(ctx, local),
		drpolicy.Setup(local),
		fleetmetrics.Setup(local),
		teardown.SetupAddOn(local),
	)
}
