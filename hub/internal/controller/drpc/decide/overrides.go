package decide

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/overrides"
)

// overridesRefusal lets a failover go on despite a mistake in another cluster's overrides.
func (s *situation) overridesRefusal() conditions.Condition {
	if s.DRPC.Spec.Action == dr.ActionFailover {
		return s.invalidOverrides(s.target())
	}
	return s.invalidOverrides(s.members()...)
}

// invalidOverrides finds a mistake in the overrides of those clusters. An entry for an unknown cluster may be meant for any.
func (s *situation) invalidOverrides(clusters ...string) conditions.Condition {
	spec := &s.DRPC.Spec
	if len(spec.Overrides) > 0 && !spec.ProtectsObjects() {
		return conditions.Stalled(dr.ReasonUnsupportedField, "spec.overrides is not supported for an application that a GitOps tool deploys, "+
			"since its recovery points hold no objects: remove it, and give the tool an overlay for each cluster")
	}
	for i, entry := range spec.Overrides {
		if members := s.members(); !slices.Contains(members, entry.Cluster) && !s.ofOtherPolicy(entry.Cluster) {
			return conditions.Stalled(dr.ReasonClusterNotInPolicy, "spec.overrides[%d].cluster %q is not in DRPolicy %q: set it to one of %s",
				i, entry.Cluster, s.policyName(), strings.Join(members, ", "))
		}
		if !slices.Contains(clusters, entry.Cluster) {
			continue
		}
		if _, err := overrides.Parse(entry.Overrides); err != nil {
			return conditions.Stalled(dr.ReasonInvalidSpec, "spec.overrides[%d].%v", i, err)
		}
	}
	return noWait
}

// overridesUnchecked keeps a standby's answer about earlier overrides from counting for the present ones.
func (s *situation) overridesUnchecked(name string) conditions.Condition {
	if report := s.Clusters[name].Report; report != nil && !equality.Semantic.DeepEqual(report.Spec.Overrides, s.DRPC.Spec.OverridesFor(name)) {
		return conditions.False(dr.ReasonOrderSent, "asking %s to check its overrides", name)
	}
	return noWait
}
