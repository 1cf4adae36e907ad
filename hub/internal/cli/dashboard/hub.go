package dashboard

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
)

const (
	probeInterval = 3 * time.Second
	probeTimeout  = 10 * time.Second
)

// ErrNoHub means that the cluster lacks the hub's kinds.
var ErrNoHub = errors.New("this cluster is not a Lifeboat hub: choose the hub with --context or --kubeconfig")

// hub is a copy of what the user may read of the hub.
type hub struct {
	address string
	client  dynamic.Interface
	scope   Scope

	applications *kind[dr.DRPlacementControl]
	drClusters   *kind[dr.DRCluster]
	clusters     *kind[clusterv1.ManagedCluster]
	buckets      *kind[lifeboatv1.BackupBucket]
	backups      *kind[lifeboatv1.Backup]
	drills       *kind[lifeboatv1.DRDrill]
	plans        *kind[lifeboatv1.DRPlan]
	inventories  *kind[viewv1.ManagedClusterView]

	// mu also guards what the kinds hold.
	mu      sync.Mutex
	changed chan struct{}
	outage  *outage
	manager application.Manager
}

// outage is a hub that does not answer.
type outage struct {
	Since time.Time `json:"since"`
	Cause string    `json:"cause"`
}

// snapshot is the hub at one moment. Its objects are shared, and never changed.
type snapshot struct {
	address  string
	outage   *outage
	manager  application.Manager
	readings map[string]reading

	applications []dr.DRPlacementControl
	drClusters   []dr.DRCluster
	clusters     []clusterv1.ManagedCluster
	buckets      []lifeboatv1.BackupBucket
	backups      []lifeboatv1.Backup
	drills       []lifeboatv1.DRDrill
	plans        []lifeboatv1.DRPlan
	inventories  []viewv1.ManagedClusterView
}

func newHub(config *rest.Config, scope Scope) (*hub, error) {
	config = rest.CopyConfig(config)
	config.Timeout, config.QPS = 0, -1 // A timeout would cut the watches short.
	client, err := dynamic.NewForConfig(config)
	ramen, lifeboat := dr.GroupVersion.WithResource, lifeboatv1.GroupVersion.WithResource
	return &hub{
		address: config.Host, client: client, scope: scope, changed: make(chan struct{}),
		applications: &kind[dr.DRPlacementControl]{resource: ramen("drplacementcontrols"), namespaced: true},
		drClusters:   &kind[dr.DRCluster]{resource: ramen("drclusters")},
		clusters:     &kind[clusterv1.ManagedCluster]{resource: schema.GroupVersion(clusterv1.GroupVersion).WithResource("managedclusters")},
		buckets:      &kind[lifeboatv1.BackupBucket]{resource: lifeboat("backupbuckets")},
		backups:      &kind[lifeboatv1.Backup]{resource: lifeboat("backups"), namespaced: true},
		drills:       &kind[lifeboatv1.DRDrill]{resource: lifeboat("drdrills"), namespaced: true},
		plans:        &kind[lifeboatv1.DRPlan]{resource: lifeboat("drplans"), namespaced: true},
		inventories:  &kind[viewv1.ManagedClusterView]{resource: viewv1.GroupVersion.WithResource("managedclusterviews"), fields: "metadata.name=" + clusteragent.InventoryView},
	}, err
}

// check makes one small read that needs the hub's storage. A refusal is an answer too.
func (h *hub) check(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := h.client.Resource(h.applications.resource).Namespace(h.scope.Namespace).List(ctx, metav1.ListOptions{Limit: 1})
	switch {
	case err == nil || apierrors.IsForbidden(err):
		return nil
	case apierrors.IsNotFound(err):
		return ErrNoHub
	}
	return fmt.Errorf("cannot read the hub: %w", err)
}

// follow keeps the copy fresh until ctx ends. After an outage it reads everything anew, since a watch may have died unnoticed.
func (h *hub) follow(ctx context.Context) {
	for ctx.Err() == nil {
		var followers sync.WaitGroup
		round, stop := context.WithCancel(ctx)
		for _, follow := range []func(context.Context, *hub){
			h.applications.follow, h.drClusters.follow, h.clusters.follow, h.buckets.follow, h.backups.follow, h.drills.follow, h.plans.follow, h.inventories.follow,
		} {
			followers.Go(func() { follow(round, h) })
		}
		followers.Go(func() { h.followManager(round) })
		h.awaitRecovery(ctx)
		stop()
		followers.Wait()
	}
}

// awaitRecovery probes until an outage has come and gone. A watch alone can't tell a hub that hangs from one that is idle.
func (h *hub) awaitRecovery(ctx context.Context) {
	var current *outage
	for pause(ctx, probeInterval) {
		asked := time.Now()
		switch err := h.check(ctx); {
		case err != nil && current == nil:
			current = &outage{Since: asked, Cause: err.Error()}
			h.change(func() { h.outage = current })
		case err == nil && current != nil:
			h.change(func() { h.outage = nil })
			return
		}
	}
}

// change edits the copy, and wakes those who wait for that.
func (h *hub) change(edit func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	edit()
	close(h.changed)
	h.changed = make(chan struct{})
}

// snapshot also returns a channel that is closed at the next change.
func (h *hub) snapshot() (*snapshot, <-chan struct{}) {
	h.mu.Lock()
	defer h.mu.Unlock()
	readings := map[string]reading{}
	return &snapshot{
		address: h.address, outage: h.outage, manager: h.manager, readings: readings,
		applications: h.applications.items(readings), drClusters: h.drClusters.items(readings), clusters: h.clusters.items(readings),
		buckets: h.buckets.items(readings), backups: h.backups.items(readings), drills: h.drills.items(readings), plans: h.plans.items(readings),
		inventories: h.inventories.items(readings),
	}, h.changed
}

// pause reports whether ctx outlasted it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
