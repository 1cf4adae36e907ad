package agenttask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/clusteragent"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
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
}

func (d Dispatcher) access(ctx context.Context, cluster, name string) (access, error) {
	var (
		agent  lifeboatv1.ClusterAgent
		bucket lifeboatv1.BackupBucket
	)
	if _, err := ocm.Read(ctx, d.hub, clusteragent.Channel(cluster), &agent); err != nil {
		return access{}, err
	}
	if slices.Contains(storesOf(&agent), name) {
		return access{given: true}, nil
	}
	err := d.live.Get(ctx, client.ObjectKey{Name: name}, &bucket)
	if apierrors.IsNotFound(err) {
		return access{fault: "BackupBucket " + name + " does not exist"}, nil
	}
	ready := conditions.Of(bucket.Status.Conditions, lifeboatv1.ConditionReady)
	if slices.Contains(unsendable, lifeboatv1.BucketReason(ready.Reason)) {
		return access{fault: "BackupBucket " + name + " is not usable: " + ready.Message}, nil
	}
	return access{}, err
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
