package application

import (
	"cmp"
	"context"
	"maps"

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
	// Silence is set once the hub has given up waiting for a heartbeat.
	Silence *dr.Silence
	// LinkFault is why orders don't reach it.
	LinkFault string
	// NotLinked means that a restored hub has no link to it yet, and so can't tell whether it is up.
	NotLinked bool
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
		sites[clusters[i].Name] = Site{
			Heard: heard, Silent: !heard, Silence: fleet.SilenceOf(&clusters[i]),
			LinkFault: fleet.LinkFault(&clusters[i]), NotLinked: fleet.Link(&clusters[i]).Reason == fleet.ReasonNotLinked,
		}
	}
	for i := range drClusters {
		cluster := &drClusters[i]
		site := sites[cluster.Name]
		site.Lost, site.Fenced, site.MayBeFenced = cluster.Spec.Lost, cluster.Fenced(), cluster.MayBeFenced()
		sites[cluster.Name] = site
	}
	return sites
}

// Including adds what the application's status tells of clusters that could not be read. It leaves s as it is.
func (s Sites) Including(drpc *dr.DRPlacementControl) Sites {
	for _, told := range drpc.Status.UnavailableClusters {
		site := s[told.Name]
		if site.Heard || site.Silent {
			continue
		}
		known := make(Sites, len(s)+1)
		maps.Copy(known, s)
		known[told.Name] = Site{
			Silent: told.Silence != nil, Silence: told.Silence, LinkFault: cmp.Or(site.LinkFault, told.LinkFault),
			Lost: site.Lost || told.Lost, Fenced: site.Fenced || told.Fenced, MayBeFenced: site.MayBeFenced || told.MayBeFenced,
		}
		s = known
	}
	return s
}

// Unconfirmed takes no agent for alive, as is right while no hub manager listens to them.
func (s Sites) Unconfirmed() Sites {
	unconfirmed := maps.Clone(s)
	for name, site := range s {
		site.Heard = false
		unconfirmed[name] = site
	}
	return unconfirmed
}

// outOfUse is Obstacle, but false while the first heartbeat may still come.
func (s Site) outOfUse() bool {
	return s.Lost || s.MayBeFenced || s.Silence != nil || (!s.Silent && s.LinkFault != "")
}

const notAnswering = "does not answer"

// Obstacle says why nothing can move to the cluster, or is empty.
func (s Site) Obstacle() string {
	switch {
	case s.Lost:
		return "is declared lost"
	case s.MayBeFenced:
		return "is fenced"
	case s.Silent:
		return notAnswering
	case s.LinkFault != "":
		return "gets no orders (" + s.LinkFault + ")"
	default:
		return ""
	}
}
