package v1alpha1

import lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"

// ClusterOverrides are what differs on one cluster.
type ClusterOverrides struct {
	// Cluster is one of the DRPolicy's.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Cluster string `json:"cluster"`

	lifeboatv1.Overrides `json:",inline"`
}

// OverridesFor returns a cluster's overrides, which may be empty.
func (s *DRPlacementControlSpec) OverridesFor(cluster string) lifeboatv1.Overrides {
	for _, entry := range s.Overrides {
		if entry.Cluster == cluster && !entry.Empty() {
			return entry.Overrides
		}
	}
	return lifeboatv1.Overrides{}
}
