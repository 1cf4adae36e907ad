// Package clusteragent sends each cluster's agent its stores, keys and leases, and reports whether the agent and the klusterlet are
// alive.
package clusteragent

import (
	"cmp"
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet/secrets"
	"github.com/lifeboat-dr/lifeboat/hub/internal/tenancy"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/version"
)

// ChannelName is the name of the work and the view of each cluster's ClusterAgent.
const ChannelName = controller.AgentWorkName

// Channel names the ManifestWork and the ManagedClusterView of a cluster's ClusterAgent.
func Channel(cluster string) ocm.Channel {
	return ocm.Channel{Cluster: cluster, Name: ChannelName, Annotations: map[string]string{HubVersionAnnotation: version.String()}}
}

// HubVersionAnnotation on that work and view is the version of the hub manager that last wrote them.
const HubVersionAnnotation = "lifeboat.io/hub-version"

type reconciler struct {
	hub       client.Client
	secrets   *secrets.Keyring
	admins    tenancy.Admins
	publisher conditions.Publisher
	// klusterlets publishes the condition of the cluster's klusterlet.
	klusterlets  conditions.Publisher
	reporter     *controller.Reporter
	heartbeats   heartbeats
	chores       ChoreTimes
	leaseManager leaseManager
}

// Setup adds the controller to the hub's manager.
func Setup(mgr manager.Manager, keys *secrets.Keyring, admins tenancy.Admins, chores ChoreTimes) error {
	r := &reconciler{
		hub: mgr.GetClient(), secrets: keys, admins: admins, chores: chores, reporter: controller.NewReporter(mgr, conditions.Hub, "LifeboatAgentReconciled"),
		publisher: conditions.NewPublisher(mgr, lifeboatv1.ConditionAgentReady), klusterlets: conditions.NewPublisher(mgr, lifeboatv1.ConditionKlusterletReady),
	}
	named := fleet.Enqueue(func(_ context.Context, object client.Object) ([]string, error) { return fleet.ClustersOf(object), nil })
	return controller.New(mgr, "agents").
		For(&clusterv1.ManagedCluster{}).
		Watches(&ramendrv1.DRPolicy{}, named, fleet.When(client.Object.GetGeneration)).
		Watches(&ramendrv1.DRCluster{}, fleet.Enqueue(r.neighbours), fleet.When(client.Object.GetGeneration)).
		Watches(&ramendrv1.DRPlacementControl{}, named, fleet.When(fleet.ProtectedOn)).
		Watches(&ramendrv1.DRPlacementControl{}, fleet.Enqueue(r.keepers), builder.WithPredicates(predicate.Funcs{UpdateFunc: pinsMore})).
		Watches(&lifeboatv1.BackupBucket{}, fleet.EnqueueAll(r.hub, &clusterv1.ManagedClusterList{}), fleet.When(inputsOf)).
		Watches(&lifeboatv1.Backup{}, named, fleet.When(fleet.UseByBackup)).
		Watches(&lifeboatv1.Restore{}, named, fleet.When(fleet.UseByRestore)).
		Watches(&lifeboatv1.DownloadRequest{}, named, fleet.When(fleet.UseByDownload)).
		Watches(secrets.Watched(), fleet.Enqueue(r.concernedBySecret)).
		Watches(&workv1.ManifestWork{}, fleet.Enqueue(clusterOfChannel)).
		Watches(&viewv1.ManagedClusterView{}, fleet.Enqueue(clusterOfChannel)).
		WatchesRawSource(admins.Changes(fleet.EnqueueAll(r.hub, &clusterv1.ManagedClusterList{}))).
		Complete(r)
}

// Readiness is the condition of a cluster's agent. It is zero for a cluster that Lifeboat does not serve.
func Readiness(cluster *clusterv1.ManagedCluster) conditions.Condition {
	return conditions.Of(cluster.Status.Conditions, lifeboatv1.ConditionAgentReady)
}

func (r *reconciler) neighbours(ctx context.Context, cluster client.Object) ([]string, error) {
	policies, err := fleet.PoliciesOver(ctx, r.hub, cluster.GetName())
	return fleet.Neighbours(cluster.GetName(), policies).UnsortedList(), err
}

func (r *reconciler) keepers(ctx context.Context, _ client.Object) ([]string, error) {
	var buckets lifeboatv1.BackupBucketList
	err := r.hub.List(ctx, &buckets, client.UnsafeDisableDeepCopy)
	return keepersOf(fleet.ByName(buckets.Items...)).UnsortedList(), err
}

func clusterOfChannel(_ context.Context, channel client.Object) ([]string, error) {
	if channel.GetName() != ChannelName && channel.GetName() != InventoryView {
		return nil, nil
	}
	return []string{channel.GetNamespace()}, nil
}

func (r *reconciler) concernedBySecret(ctx context.Context, secret client.Object) ([]string, error) {
	if buckets, err := r.secrets.BucketsUsing(ctx, secret); len(buckets) == 0 && !r.secrets.IsIdentity(secret) {
		return nil, err
	}
	return fleet.Names(ctx, r.hub, &clusterv1.ManagedClusterList{})
}

// readFleet reads the whole fleet only for a keeper, which needs every application's pins, and while a Backup, a Restore or a download needs leave to use a bucket.
func (r *reconciler) readFleet(ctx context.Context, cluster string) (*fleet.Fleet, error) {
	downloads, err := fleet.DownloadsOn(ctx, r.hub, cluster)
	if err != nil {
		return nil, err
	}
	f, err := fleet.Around(ctx, r.hub, cluster)
	if err == nil && (keepersOf(f.Buckets).Has(cluster) || len(f.Backups)+len(f.Restores)+len(downloads) > 0) {
		f, err = fleet.Read(ctx, r.hub)
	}
	if err == nil {
		f.IsAdmin, f.Downloads = r.admins.IsAdmin, downloads
	}
	return f, err
}

func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	f, err := r.readFleet(ctx, request.Name)
	if err != nil {
		return reconcile.Result{}, err
	}
	stored := f.Clusters[request.Name]
	if stored == nil || stored.DeletionTimestamp != nil {
		return r.reporter.Finish(ctx, cmp.Or(stored, &clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: request.Name}}), 0, r.removeCluster(ctx, request.Name, stored))
	}
	recheck, err := r.reconcile(ctx, f, stored)
	return r.reporter.Finish(ctx, stored, recheck, err)
}

func (r *reconciler) reconcile(ctx context.Context, f *fleet.Fleet, stored *clusterv1.ManagedCluster) (time.Duration, error) {
	stores, needed := f.Stores()[stored.Name]
	// A cluster that once needed an agent must still be told to forget its stores.
	if !needed && Readiness(stored).IsZero() {
		return 0, nil
	}
	seen, err := r.observe(ctx, stored)
	if err != nil {
		return 0, err
	}
	orderErr := r.order(ctx, f, seen, stores)
	if orderErr != nil && !controller.IsStale(orderErr) {
		seen.delivery.Failure = orderErr.Error()
	}
	now := time.Now()
	heard := r.heartbeats.record(stored, seen, now)
	ready, recheck := agentCondition(heard, stored, seen, now)
	var applying conditions.Condition
	if fleet.UsesKlusterlet(stored) {
		var requeueAfter time.Duration
		applying, requeueAfter = heard.backlog.condition(conditions.Of(stored.Status.Conditions, lifeboatv1.ConditionKlusterletReady), seen, now)
		recheck = controller.Sooner(recheck, requeueAfter)
	}
	return recheck, errors.Join(orderErr, r.publish(ctx, stored, ready, applying))
}

func (r *reconciler) publish(ctx context.Context, stored *clusterv1.ManagedCluster, ready, applying conditions.Condition) error {
	cluster := stored.DeepCopy()
	if err := r.publisher.Publish(ctx, stored, cluster, &cluster.Status.Conditions, ready); err != nil {
		return err
	}
	return r.klusterlets.Publish(ctx, cluster.DeepCopy(), cluster, &cluster.Status.Conditions, applying)
}

// removeCluster deletes the work and the views of a cluster that leaves the hub. Its agent keeps its last order.
func (r *reconciler) removeCluster(ctx context.Context, name string, stored *clusterv1.ManagedCluster) error {
	r.heartbeats.forget(name)
	if _, err := ocm.Delete(ctx, r.hub, inventoryChannel(name), false); err != nil {
		return err
	}
	// The work deletes nothing, so a dead klusterlet's finalizer is not awaited.
	if _, err := ocm.Delete(ctx, r.hub, Channel(name), true); err != nil || stored == nil || Readiness(stored).IsZero() {
		return err
	}
	return r.publish(ctx, stored, conditions.False(reasonLeaving, "The ManagedCluster is being deleted"), conditions.Condition{})
}

// observation is what the hub has sent to an agent and heard from it.
type observation struct {
	cluster        string
	sent, reported lifeboatv1.ClusterAgent
	delivery       ocm.Delivery
	answer         ocm.Answer
	// receipts grows while the cluster's klusterlet, if it has one, applies other orders.
	receipts int64
}

func (r *reconciler) observe(ctx context.Context, cluster *clusterv1.ManagedCluster) (*observation, error) {
	seen, channel := &observation{cluster: cluster.Name}, Channel(cluster.Name)
	var sentErr, readErr, listErr error
	seen.delivery, sentErr = ocm.Sent(ctx, r.hub, channel, &seen.sent)
	seen.answer, readErr = ocm.Read(ctx, r.hub, channel, &seen.reported)
	if fleet.UsesKlusterlet(cluster) {
		seen.receipts, listErr = ocm.Receipts(ctx, r.hub, channel)
	}
	return seen, errors.Join(sentErr, readErr, listErr)
}

// InventoryView is the name of the view of each cluster's ClusterInventory.
const InventoryView = "lifeboat-inventory"

var inventoryScope = viewv1.ViewScope{
	Group: lifeboatv1.GroupVersion.Group, Version: lifeboatv1.GroupVersion.Version,
	Kind: "ClusterInventory", Resource: "clusterinventories", Name: lifeboatv1.ClusterInventoryName,
}

func inventoryChannel(cluster string) ocm.Channel {
	return ocm.Channel{Cluster: cluster, Name: InventoryView}
}

// Inventory returns what a cluster last said that it has, or nil if that is unknown.
func Inventory(ctx context.Context, hub client.Reader, cluster string) (*lifeboatv1.Inventory, error) {
	var inventory lifeboatv1.ClusterInventory
	answer, err := ocm.Read(ctx, hub, inventoryChannel(cluster), &inventory)
	if answer.State != ocm.Present {
		return nil, err
	}
	return &inventory.Status, nil
}
