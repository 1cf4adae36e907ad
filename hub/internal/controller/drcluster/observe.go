package drcluster

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

// peer is a cluster that shares its storage with the one to be fenced.
type peer struct {
	name  string
	cidrs []string
	nodes []lifeboatv1.Node
	// unfit says why it can't carry a NetworkFence, if it can't.
	unfit string
}

// peersOf also asks the applications, whose protection outlives their policy.
func peersOf(f *fleet.Fleet, cluster string) (peers []peer) {
	names := sets.New[string]()
	add := func(replication dr.Replication, members []string) {
		if replication.Synchronous() && slices.Contains(members, cluster) {
			names.Insert(members...)
		}
	}
	for _, policy := range f.Policies {
		add(policy.Spec.Replication, policy.Spec.ClusterNames())
	}
	for _, application := range f.Applications {
		if protection := application.Status.Protection; protection != nil {
			add(protection.Replication, dr.ClusterNames(protection.Clusters))
		}
	}
	live := f.LiveClusters()
	for _, name := range sets.List(names.Delete(cluster)) {
		found, site := peer{name: name}, f.DRClusters[name]
		switch {
		case site != nil && site.Spec.Lost:
			found.unfit = "is declared lost"
		case site != nil && site.MayBeFenced():
			found.unfit = "is fenced"
		case !slices.Contains(live, name):
			found.unfit = "does not answer"
		case fleet.LinkFault(f.Clusters[name]) != "":
			found.unfit = "gets no orders"
		}
		if site != nil && !site.Spec.Lost {
			found.cidrs, found.nodes = site.Spec.CIDRs, site.Status.Nodes
		}
		peers = append(peers, found)
	}
	return peers
}

func choose(peers []peer) (name, problem string) {
	if len(peers) == 0 {
		return "", "No peer can carry a NetworkFence: the cluster is in no DRPolicy with an empty schedulingInterval"
	}
	var reasons []string
	for _, candidate := range peers {
		if candidate.unfit == "" {
			return candidate.name, ""
		}
		reasons = append(reasons, candidate.name+" "+candidate.unfit)
	}
	return "", "No peer can carry a NetworkFence: " + strings.Join(reasons, ", ")
}

// oldCopies names, in order, the applications that the cluster must be kept from writing to.
func oldCopies(ctx context.Context, hub client.Reader, f *fleet.Fleet, cluster string) ([]string, error) {
	var views viewv1.ManagedClusterViewList
	if err := hub.List(ctx, &views, client.InNamespace(cluster)); err != nil {
		return nil, err
	}
	groups := map[types.NamespacedName]*dr.VolumeReplicationGroup{}
	for i, view := range views.Items {
		if group := new(dr.VolumeReplicationGroup); ocm.Interpret(&views.Items[i], group).State == ocm.Present {
			groups[types.NamespacedName{Namespace: view.Annotations[dr.DRPCNamespaceAnnotation], Name: view.Annotations[dr.DRPCNameAnnotation]}] = group
		}
	}
	var names []string
	for i, application := range f.Applications {
		if key := client.ObjectKeyFromObject(&f.Applications[i]); mayHaveOldCopy(application.Status.Protection, cluster, groups[key]) {
			names = append(names, key.String())
		}
	}
	slices.Sort(names)
	return names, nil
}

// mayHaveOldCopy holds unless the application's one copy is on the cluster, or
// the cluster's group, if any, proves that it stands by for the live epoch.
func mayHaveOldCopy(protection *dr.Protection, cluster string, group *dr.VolumeReplicationGroup) bool {
	if protection == nil || protection.Live == nil || !protection.Replication.Synchronous() || !slices.Contains(dr.ClusterNames(protection.Clusters), cluster) {
		return false
	}
	if pending := protection.Pending; protection.Live.Cluster == cluster {
		// A failover that has passed the fence may go live at any moment.
		return pending != nil && pending.Cause == dr.CauseFailover && pending.Stage == dr.StagePromoting
	}
	return group == nil || group.Status.ObservedGeneration != group.Generation || group.Status.Outcome.Result != dr.Done ||
		group.Spec.Order.Step != dr.StepStandby || group.Spec.Order.Epoch != protection.Live.Epoch
}
