// Package drcluster says whether each DRCluster is usable, and fences it off shared storage on request.
package drcluster

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// +kubebuilder:rbac:groups=ramendr.openshift.io,resources=drclusters;drclusters/status,verbs=patch

// finalizer is on a cluster only while there is fencing to undo.
const finalizer = "drclusters.ramendr.openshift.io/ramen"

const fencingIndex = "fencing"

type reconciler struct {
	hub client.Client
	// live reads past the cache, in which a work that was just made would seem gone.
	live      client.Client
	publisher conditions.Publisher
}

// Setup adds the controller to the hub's manager.
func Setup(ctx context.Context, mgr manager.Manager) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &dr.DRCluster{}, fencingIndex, func(object client.Object) []string {
		cluster, _ := object.(*dr.DRCluster)
		return []string{strconv.FormatBool(fencing(cluster))}
	}); err != nil {
		return err
	}
	live, err := client.New(mgr.GetConfig(), client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	r := &reconciler{hub: mgr.GetClient(), live: live, publisher: conditions.NewPublisher(mgr, dr.ConditionValidated)}
	return controller.New(mgr, "drcluster").
		Watches(&dr.DRCluster{}, fleet.Enqueue(r.neighboursAndFencing)).
		Watches(&clusterv1.ManagedCluster{}, fleet.Enqueue(r.namesakeAndFencing)).
		Watches(&lifeboatv1.BackupBucket{}, fleet.EnqueueAll(r.hub, &dr.DRClusterList{})).
		Watches(&dr.DRPolicy{}, fleet.Enqueue(r.membersAndFencing), fleet.WhenAddedOrDeleted()).
		Watches(&dr.DRPlacementControl{}, fleet.Enqueue(r.concerned), fleet.When(func(a *dr.DRPlacementControl) *dr.Protection { return a.Status.Protection })).
		Watches(&workv1.ManifestWork{}, fleet.Enqueue(r.concerned)).
		Watches(&viewv1.ManagedClusterView{}, fleet.Enqueue(r.concerned)).
		Complete(controller.Reconciler(controller.NewReporter(mgr, conditions.Hub, controller.ConditionReconciled), r.reconcile))
}

// fencing reports whether a cluster has anything to do with a fence. Only then does the whole fleet matter to it.
func fencing(cluster *dr.DRCluster) bool {
	return cluster.MayBeFenced() || !cluster.Status.Fencing.Empty()
}

func (r *reconciler) namesakeAndFencing(ctx context.Context, object client.Object) ([]string, error) {
	names, err := fleet.Names(ctx, r.hub, &dr.DRClusterList{}, client.MatchingFields{fencingIndex: "true"})
	return append(names, object.GetName()), err
}

// neighboursAndFencing includes the peers, whose ranges must not cover this cluster's nodes.
func (r *reconciler) neighboursAndFencing(ctx context.Context, cluster client.Object) ([]string, error) {
	policies, listErr := fleet.PoliciesOver(ctx, r.hub, cluster.GetName())
	names, err := r.namesakeAndFencing(ctx, cluster)
	policies = slices.DeleteFunc(slices.Clone(policies), func(policy dr.DRPolicy) bool { return !policy.Spec.Synchronous() })
	return append(names, fleet.Neighbours(cluster.GetName(), policies).UnsortedList()...), errors.Join(listErr, err)
}

func (r *reconciler) membersAndFencing(ctx context.Context, policy client.Object) ([]string, error) {
	names, err := r.namesakeAndFencing(ctx, policy)
	return append(names, fleet.ClustersOf(policy)...), err
}

// concerned names the cluster that a work or view fences, or whose inventory it is. Any other object may matter to one that is being unfenced.
func (r *reconciler) concerned(ctx context.Context, object client.Object) (names []string, _ error) {
	if name := object.GetAnnotations()[fencesAnnotation]; name != "" {
		return []string{name}, nil
	}
	if object.GetName() == clusteragent.InventoryView {
		return []string{object.GetNamespace()}, nil
	}
	var clusters dr.DRClusterList
	err := r.hub.List(ctx, &clusters, client.MatchingFields{fencingIndex: "true"}, client.UnsafeDisableDeepCopy)
	for _, cluster := range clusters.Items {
		if cluster.Spec.ClusterFence == dr.Unfenced && len(cluster.Status.Fencing.Blocked) > 0 {
			names = append(names, cluster.Name)
		}
	}
	return names, err
}

func (r *reconciler) reconcile(ctx context.Context, cached *dr.DRCluster) (time.Duration, error) {
	f, err := fleet.Around(ctx, r.hub, cached.Name)
	if cluster := f.DRClusters[cached.Name]; cluster != nil && fencing(cluster) {
		f, err = fleet.Read(ctx, r.hub)
	}
	if err != nil || f.DRClusters[cached.Name] == nil {
		return 0, err
	}
	observed := facts{
		cluster: f.DRClusters[cached.Name].DeepCopy(), peers: peersOf(f, cached.Name), reports: map[string]report{},
		freshName: names.Derive(validation.DNS1123LabelMaxLength, "fence", cached.Name, rand.Text()),
	}
	inventory, err := clusteragent.Inventory(ctx, r.hub, cached.Name)
	if err != nil {
		return 0, err
	}
	observed.nodes = knownNodes(observed.cluster, inventory, observed.peers)
	if observed.cluster.MayBeFenced() {
		if observed.oldCopies, err = oldCopies(ctx, r.hub, f, cached.Name); err != nil {
			return 0, err
		}
	}
	// Only stored operations are applied. One that fails must not keep the status from being written.
	var failures []error
	for _, op := range observed.cluster.Status.Fencing.Operations {
		site := f.DRClusters[op.Peer]
		abandoned := f.Clusters[op.Peer] == nil || (site != nil && site.Spec.Lost)
		observed.reports[op.Name], err = applyOperation(ctx, r.live, cached.Name, op, abandoned)
		failures = append(failures, err)
	}
	return 0, errors.Join(append(failures, controller.Unchecked(r.store(ctx, f, decide(observed)), dr.ConditionValidated))...)
}

func (r *reconciler) store(ctx context.Context, f *fleet.Fleet, p *plan) error {
	stored := p.cluster
	held := !p.ledger.Empty() || !stored.Status.Fencing.Empty()
	if err := fleet.SetFinalizer(ctx, r.hub, stored, finalizer, held); err != nil || (stored.DeletionTimestamp != nil && !held) {
		return client.IgnoreNotFound(err)
	}
	validated, cluster := validate(f, p.facts), stored.DeepCopy()
	cluster.Status.Nodes, cluster.Status.Fencing, cluster.Status.Phase = p.nodes, p.ledger, phase(cluster.Spec, validated, p.fenced)
	p.fenced.Set(&cluster.Status.Conditions, dr.ConditionFenced, cluster.Generation)
	p.clean().Set(&cluster.Status.Conditions, dr.ConditionClean, cluster.Generation)
	if err := r.publisher.Publish(ctx, stored, cluster, &cluster.Status.Conditions, validated); err != nil {
		return err
	}
	for _, event := range p.events() {
		r.publisher.Announce(cluster, event)
	}
	return nil
}
