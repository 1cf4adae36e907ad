package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Silence describes an agent whose heartbeat has stopped.
type Silence struct {
	// Since is when the hub noticed. It is absent if the hub has no such ManagedCluster.
	// +optional
	Since *metav1.Time `json:"since,omitempty"`
	// Cause is set if something other than a dead site explains the silence.
	// +optional
	Cause string `json:"cause,omitempty"`
}

// UnavailableCluster says why one of an application's clusters is out of use.
type UnavailableCluster struct {
	Name string `json:"name"`
	// Silence is set while its agent is not heard.
	// +optional
	Silence *Silence `json:"silence,omitempty"`
	// LinkFault is why no order reaches an agent that is heard.
	// +optional
	LinkFault string `json:"linkFault,omitempty"`
	// Lost repeats spec.lost of its DRCluster.
	// +optional
	Lost bool `json:"lost,omitempty"`
	// Fenced means that it is known to be cut off from shared storage.
	// +optional
	Fenced bool `json:"fenced,omitempty"`
	// MayBeFenced also holds while a fence is raised or lifted.
	// +optional
	MayBeFenced bool `json:"mayBeFenced,omitempty"`
}
