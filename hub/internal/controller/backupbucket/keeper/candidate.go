package keeper

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

// The cluster claims that say where a cluster runs.
const (
	claimProvider = "platform.open-cluster-management.io"
	claimRegion   = "region.open-cluster-management.io"
)

// candidate is all that scheduling takes from a cluster.
type candidate struct {
	Provider, Region string
	Ready, Leaving   bool
}

func candidateOf(cluster *clusterv1.ManagedCluster) candidate {
	claims := map[string]string{}
	for _, claim := range cluster.Status.ClusterClaims {
		claims[claim.Name] = claim.Value
	}
	return candidate{
		Provider: cmp.Or(cluster.Labels[lifeboatv1.LabelProvider], claims[claimProvider]),
		Region:   cmp.Or(cluster.Labels[lifeboatv1.LabelRegion], claims[claimRegion]),
		Ready:    fleet.Link(cluster).IsTrue() && meta.IsStatusConditionTrue(cluster.Status.Conditions, lifeboatv1.ConditionAgentReady),
		Leaving:  cluster.DeletionTimestamp != nil,
	}
}

// distance is 0 for the store's provider and region, 1 for its provider, and 2
// otherwise. Claims spell providers in capitals.
func (c candidate) distance(store lifeboatv1.Provider) int {
	switch {
	case store.Type == "" || !strings.EqualFold(c.Provider, store.Type):
		return 2
	case !strings.EqualFold(c.Region, cmp.Or(store.Region, lifeboatv1.DefaultRegion)):
		return 1
	}
	return 0
}
