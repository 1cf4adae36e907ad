package agenttask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/credentials"
)

// Site says why a cluster can't do a task. The zero Site can.
type Site struct {
	// Gone is why it never will.
	Gone string
	// Silent is why it can't for now.
	Silent string
}

// SiteOf checks a cluster.
func SiteOf(ctx context.Context, hub client.Reader, name string) (Site, error) {
	var (
		cluster   clusterv1.ManagedCluster
		drCluster ramendrv1.DRCluster
	)
	key := client.ObjectKey{Name: name}
	if err := errors.Join(client.IgnoreNotFound(hub.Get(ctx, key, &cluster)), client.IgnoreNotFound(hub.Get(ctx, key, &drCluster))); err != nil {
		return Site{}, err
	}
	switch ready := clusteragent.Readiness(&cluster); {
	case drCluster.Spec.Lost:
		return Site{Gone: "DRCluster " + name + " is declared lost"}, nil
	case cluster.Name == "":
		return Site{Gone: "ManagedCluster " + name + " does not exist"}, nil
	case cluster.DeletionTimestamp != nil:
		return Site{Gone: "ManagedCluster " + name + " is being deleted"}, nil
	case !ready.IsTrue():
		return Site{Silent: fmt.Sprintf("Waiting for cluster %s. %s. If it is gone for good, set spec.lost on its DRCluster or delete its ManagedCluster",
			name, cmp.Or(ready.Message, "Its agent has not reported yet"))}, nil
	case fleet.LinkFault(&cluster) != "":
		return Site{Silent: fmt.Sprintf("Waiting for cluster %s, which gets no orders. %s", name, fleet.LinkFault(&cluster))}, nil
	}
	return Site{}, nil
}

// Site is SiteOf, but confirms by a live read that a cluster is gone.
func (d Dispatcher) Site(ctx context.Context, cluster string) (Site, error) {
	if site, err := SiteOf(ctx, d.hub, cluster); site.Gone == "" {
		return site, err
	}
	return SiteOf(ctx, d.live, cluster)
}

// access is whether an agent has been given a bucket.
type access struct {
	given bool
	// fault is why the hub has nothing to give.
	fault string
	// outdated means that the agent is too old to open what a cluster other than the keeper is given.
	outdated bool
}

func (d Dispatcher) access(ctx context.Context, namespace, cluster string, task lifeboatv1.AgentTaskSpec) (access, error) {
	if refusal, err := d.refusal(ctx, namespace, cluster, task); refusal != "" || err != nil {
		return access{fault: refusal}, err
	}
	var agent lifeboatv1.ClusterAgent
	if _, err := ocm.Read(ctx, d.hub, clusteragent.Channel(cluster), &agent); err != nil {
		return access{}, err
	}
	if fault := tooOldToRestore(&agent.Status, cluster, task.Restore); fault != "" {
		return access{fault: fault}, nil
	}
	if task.Copy != nil {
		if source, err := d.accessTo(ctx, &agent, task.Copy.From.Bucket); !source.given || err != nil {
			return source, err
		}
	}
	return d.accessTo(ctx, &agent, task.Bucket)
}

func (d Dispatcher) accessTo(ctx context.Context, agent *lifeboatv1.ClusterAgent, name string) (access, error) {
	if slices.Contains(storesOf(agent), name) {
		return access{given: true}, nil
	}
	var bucket lifeboatv1.BackupBucket
	err := d.live.Get(ctx, client.ObjectKey{Name: name}, &bucket)
	if apierrors.IsNotFound(err) {
		return access{fault: "BackupBucket " + name + " does not exist"}, nil
	}
	ready := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionReady)
	if slices.Contains(unsendable, lifeboatv1.BucketReason(ready.Reason)) {
		return access{fault: "BackupBucket " + name + " is not usable: " + ready.Message}, nil
	}
	return access{outdated: agent.Status.Heartbeat != nil && agent.Status.SealFormat < credentials.Format}, err
}

// tooOldToRestore says why an agent must not be sent a restore, or is empty. One that has not reported yet has opened no bucket either.
func tooOldToRestore(agent *lifeboatv1.ClusterAgentStatus, cluster string, order *lifeboatv1.RestoreOrder) string {
	if order == nil || agent.Heartbeat == nil || order.Format() <= max(1, agent.RestoreFormat) {
		return ""
	}
	return fmt.Sprintf("Nothing was restored: the agent on cluster %s is too old for includedObjects and replaceData: upgrade it and its CRDs, and restore again", cluster)
}

// refusal says why the bucket's owner does not allow a backup, a copy or a restore, or is empty. It confirms that by live reads, since it is final.
func (d Dispatcher) refusal(ctx context.Context, namespace, cluster string, task lifeboatv1.AgentTaskSpec) (string, error) {
	var tenant string
	switch {
	case task.Backup == nil && task.Restore == nil && task.Copy == nil:
		return "", nil
	case (task.Backup != nil && task.Backup.Tenant) || (task.Restore != nil && task.Restore.Tenant != "") || (task.Copy != nil && task.Copy.Tenant):
		tenant = namespace
	}
	use := fleet.Use{Bucket: task.Bucket, Cluster: cluster, ReadOnly: task.Restore != nil && !task.Restore.ReplaceData}
	if task.Copy != nil {
		use.CopiedFrom = task.Copy.From.Bucket
	}
	if refusal, err := fleet.RefusalOf(ctx, d.hub, use, tenant); refusal == "" {
		return "", err
	}
	return fleet.RefusalOf(ctx, d.live, use, tenant)
}

var unsendable = []lifeboatv1.BucketReason{
	lifeboatv1.BucketSecretNotFound, lifeboatv1.BucketSecretIncomplete, lifeboatv1.BucketKeyNotFound, lifeboatv1.BucketKeyTooShort,
}

// storesOf names the stores that an agent has opened, whatever it found there.
func storesOf(agent *lifeboatv1.ClusterAgent) []string {
	var stores []string
	for _, probe := range agent.Status.Probes {
		if slices.ContainsFunc(agent.Spec.Stores, func(store lifeboatv1.StoreOrder) bool { return store.Name == probe.Name }) {
			stores = append(stores, probe.Name)
		}
	}
	return stores
}

// Watch enqueues an owner when its task reports, and the unsettled ones when a cluster or a bucket changes.
func Watch(b *builder.Builder, kind Kind, unsettled handler.EventHandler) *builder.Builder {
	owner := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if ownerKind, key := ownerOf(object); ownerKind == kind {
			return []reconcile.Request{{NamespacedName: key}}
		}
		return nil
	})
	ofAgent := predicate.NewPredicateFuncs(func(view client.Object) bool { return view.GetName() == clusteragent.ChannelName })
	return WatchSites(b, unsettled).
		Watches(&workv1.ManifestWork{}, owner).
		Watches(&viewv1.ManagedClusterView{}, owner).
		Watches(&viewv1.ManagedClusterView{}, unsettled, builder.WithPredicates(ofAgent, fleet.Changes(storesIn))).
		Watches(&lifeboatv1.BackupBucket{}, unsettled)
}

// WatchSites enqueues whenever a Site may have changed.
func WatchSites(b *builder.Builder, enqueue handler.EventHandler) *builder.Builder {
	changes := predicate.Or(fleet.Changes(clusteragent.Readiness), fleet.Changes(fleet.LinkFault), fleet.Changes(client.Object.GetDeletionTimestamp))
	return b.Watches(&clusterv1.ManagedCluster{}, enqueue, builder.WithPredicates(changes)).
		Watches(&ramendrv1.DRCluster{}, enqueue, fleet.When(client.Object.GetGeneration))
}

func storesIn(view *viewv1.ManagedClusterView) []string {
	var agent lifeboatv1.ClusterAgent
	ocm.Interpret(view, &agent)
	return storesOf(&agent)
}
