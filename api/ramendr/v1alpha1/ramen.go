package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// VolSyncSpec holds Ramen's settings for VolSync, which Lifeboat does not use.
type VolSyncSpec struct {
	// +optional
	Disabled bool `json:"disabled,omitempty"`
	// +optional
	MoverConfig []runtime.RawExtension `json:"moverConfig,omitempty"`
	// +optional
	RDSpec []runtime.RawExtension `json:"rdSpec,omitempty"`
	// +optional
	RSSpec []runtime.RawExtension `json:"rsSpec,omitempty"`
}

// Empty reports whether the settings, which may be nil, ask for nothing.
func (s *VolSyncSpec) Empty() bool {
	return s == nil || (!s.Disabled && len(s.MoverConfig)+len(s.RDSpec)+len(s.RSSpec) == 0)
}

// NetworkMappingRef names Ramen's map of addresses between sites.
type NetworkMappingRef struct {
	// +optional
	Name string `json:"name,omitempty"`
}
