package drcluster

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// peer is a cluster that shares its storage with the one to be fenced.
type peer struct {
	name  string
	cidrs []string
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
			found.cidrs = site.Spec.CIDRs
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

// checkRanges says what is wrong with ranges that are malformed, or would fence a peer too.
func checkRanges(cidrs []string, peers []peer) string {
	for _, cidr := range cidrs {
		own, err := netip.ParsePrefix(cidr)
		if err != nil {
			return fmt.Sprintf("spec.cidrs holds %.64q: write each range like 192.0.2.0/24", cidr)
		}
		for _, other := range peers {
			for _, text := range other.cidrs {
				if theirs, err := netip.ParsePrefix(text); err == nil && own.Overlaps(theirs) {
					return fmt.Sprintf("Fencing %s would also cut off %s of cluster %s: narrow spec.cidrs to the cluster's own nodes", cidr, text, other.name)
				}
			}
		}
	}
	return ""
}
