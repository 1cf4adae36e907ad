package clusteragent

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/connection"
	"github.com/lifeboat-dr/lifeboat/pkg/transport/viewserver"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=volumereplicationgroups,verbs=get;list;watch
// +kubebuilder:rbac:groups=lifeboat.io,resources=clusteragents;clusterinventories;agenttasks,verbs=get;list;watch
// +kubebuilder:rbac:groups=csiaddons.openshift.io,resources=networkfences,verbs=get;list;watch

// viewableKinds are the only kinds that a hub may view, although the agent itself can read everything.
var viewableKinds = []schema.GroupKind{
	{Group: ramendrv1.GroupVersion.Group, Kind: "VolumeReplicationGroup"},
	{Group: lifeboatv1.GroupVersion.Group, Kind: "ClusterAgent"},
	{Group: lifeboatv1.GroupVersion.Group, Kind: "ClusterInventory"},
	{Group: lifeboatv1.GroupVersion.Group, Kind: "AgentTask"},
	{Group: "csiaddons.openshift.io", Kind: "NetworkFence"},
}

const (
	// probeInterval is fairly long, because the whole fleet probes one hub.
	probeInterval = 5 * time.Second
	// logInterval limits logging while the hub is unreachable.
	logInterval = time.Minute
)

// Options say where the hub is. Without a kubeconfig there is no pull link.
type Options struct{ HubKubeconfig, ClusterName string }

// BindFlags takes its defaults from the variables that OCM gives an add-on.
func (o *Options) BindFlags(flags *flag.FlagSet) {
	flags.StringVar(&o.HubKubeconfig, "hub-kubeconfig", os.Getenv("HUB_KUBECONFIG"),
		"The kubeconfig of an OCM hub, whose views of this cluster the agent then serves. Defaults to $HUB_KUBECONFIG.")
	flags.StringVar(&o.ClusterName, "cluster-name", os.Getenv("CLUSTER_NAME"),
		"This cluster's name on that hub. Defaults to $CLUSTER_NAME.")
}

func (o *Options) validate() error {
	if o.ClusterName == "" {
		return errors.New("--hub-kubeconfig needs --cluster-name: give the name of this cluster's ManagedCluster")
	}
	if faults := validation.IsDNS1123Label(o.ClusterName); len(faults) > 0 {
		return fmt.Errorf("--cluster-name %q cannot name a ManagedCluster: %s", o.ClusterName, strings.Join(faults, "; "))
	}
	return nil
}

// SetupPullLink has the agent serve this cluster's ManagedClusterViews on an OCM hub, with the add-on's credentials. The
// klusterlet applies the ManifestWorks. An unreachable hub never fails or delays the manager.
func SetupPullLink(mgr manager.Manager, options Options) error {
	if options.HubKubeconfig == "" {
		return nil
	}
	l := &link{Options: options, local: mgr.GetConfig(), scheme: runtime.NewScheme()}
	if err := errors.Join(options.validate(), viewv1.AddToScheme(l.scheme)); err != nil {
		return err
	}
	return mgr.Add(l)
}

type link struct {
	Options
	local      *rest.Config
	scheme     *runtime.Scheme
	lastLogged time.Time
}

// Start runs only in the leader.
func (l *link) Start(ctx context.Context) error {
	ctx = log.IntoContext(ctx, log.FromContext(ctx).WithName("pull-link"))
	connection.Dialer{
		Config:        connection.FromFile(l.HubKubeconfig),
		Collection:    path.Join("/apis", viewv1.GroupVersion.String(), "namespaces", l.ClusterName, "managedclusterviews"),
		ProbeInterval: probeInterval,
		Failed:        func(err error) { l.logFailure(ctx, err) },
	}.Run(ctx, l.serve)
	return nil
}

func (l *link) logFailure(ctx context.Context, err error) {
	if ctx.Err() != nil || errors.Is(err, connection.ErrRotated) || time.Since(l.lastLogged) < logInterval {
		return
	}
	l.lastLogged = time.Now()
	log.FromContext(ctx).Error(err, "The hub is out of reach. Replication goes on")
}

// serve gives each connection fresh caches on both sides, which end with it.
func (l *link) serve(ctx context.Context, conn *connection.Connection) error {
	hub, err := conn.Cluster(ctx, l.scheme, cache.Options{
		DefaultNamespaces:    map[string]cache.Config{l.ClusterName: {}},
		DefaultLabelSelector: labels.SelectorFromSet(labels.Set{viewserver.LabelManagedBy: viewserver.Manager}),
	})
	if err != nil {
		return err
	}
	spoke, err := connection.StartCluster(ctx, l.local, func(o *cluster.Options) { o.Scheme = l.scheme })
	if err != nil {
		return err
	}
	l.lastLogged = time.Time{}
	log.FromContext(ctx).Info("Serving the hub's views", "cluster", l.ClusterName)
	return viewserver.ServeOnly(ctx, hub, spoke, l.ClusterName, viewableKinds)
}
