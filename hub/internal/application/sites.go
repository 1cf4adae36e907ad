package application

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// Site is what the hub knows of a cluster. The zero value knows nothing.
type Site struct {
	// Heard means that the agent's heartbeat is fresh, and Silent that it is not. Neither is set if the cluster can't be read.
	Heard, Silent bool
	// LinkFault is why orders don't reach it.
	LinkFault string
	Lost      bool
	// Fenced is certain, and MayBeFenced also holds while a fence is raised or lifted.
	Fenced, MayBeFenced bool
}

// Sites are clusters by name.
type Sites map[string]Site

// ReadSites asks the hub, or its cache.
func ReadSites(ctx context.Context, hub client.Reader) (Sites, error) {
	var (
		clusters   clusterv1.ManagedClusterList
		drClusters dr.DRClusterList
	)
	for _, list := range []client.ObjectList{&clusters, &drClusters} {
		if err := hub.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			return nil, err
		}
	}
	return SitesOf(clusters.Items, drClusters.Items), nil
}

// SitesOf sums up the hub's clusters.
func SitesOf(clusters []clusterv1.ManagedCluster, drClusters []dr.DRCluster) Sites {
	sites := Sites{}
	for i := range clusters {
		heard := meta.IsStatusConditionTrue(clusters[i].Status.Conditions, lifeboatv1.ConditionAgentReady)
		sites[clusters[i].Name] = Site{Heard: heard, Silent: !heard, LinkFault: fleet.LinkFault(&clusters[i])}
	}
	for i := range drClusters {
		cluster := &drClusters[i]
		site := sites[cluster.Name]
		site.Lost, site.Fenced, site.MayBeFenced = cluster.Spec.Lost, cluster.Fenced(), cluster.MayBeFenced()
		sites[cluster.Name] = site
	}
	return sites
}

// Obstacle says why nothing can move to the cluster, or is empty.
func (s Site) Obstacle() string {
	switch {
	case s.Lost:
		return "is declared lost"
	case s.MayBeFenced:
		return "is fenced"
	case s.Silent:
		return "does not answer"
	case s.LinkFault != "":
		return "gets no orders (" + s.LinkFault + ")"
	default:
		return ""
	}
}
