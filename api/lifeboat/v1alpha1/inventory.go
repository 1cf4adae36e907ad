package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ClusterInventoryName is the name of a spoke's one ClusterInventory.
const ClusterInventoryName = "lifeboat"

// Inventory names what a cluster has, in order.
type Inventory struct {
	// Namespaces leaves out those that are being deleted.
	// +optional
	Namespaces []string `json:"namespaces,omitempty"`
	// ExcludedNamespaces are those of them that are labelled as left out on purpose.
	// +optional
	ExcludedNamespaces []string `json:"excludedNamespaces,omitempty"`
	// Claims is absent from the inventory of an agent that is too old to list PVCs.
	// +optional
	Claims *Claims `json:"claims,omitempty"`
	// +optional
	StorageClasses []string `json:"storageClasses,omitempty"`
	// +optional
	Nodes []Node `json:"nodes,omitempty"`
}

// Claims are a cluster's PVCs as NAMESPACE/NAME, without Lifeboat's own and those that are being deleted.
type Claims struct {
	// Replicated belong to a VolumeReplicationGroup.
	// +optional
	Replicated []string `json:"replicated,omitempty"`
	// Excluded are labelled as left out on purpose.
	// +optional
	Excluded []string `json:"excluded,omitempty"`
	// +optional
	Others []string `json:"others,omitempty"`
	// Unlisted counts those that did not fit.
	// +optional
	Unlisted int32 `json:"unlisted,omitempty"`
}

// Node has the addresses from which a node may reach shared storage.
type Node struct {
	Name string `json:"name"`
	// Addresses are its internal IP addresses, or its external ones if it has no others.
	// +optional
	Addresses []string `json:"addresses,omitempty"`
}

// ClusterInventory is written by a spoke's agent, for the hub to view.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
type ClusterInventory struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Status is no subresource, so the object never exists without it.
	Status Inventory `json:"status"`
}

// ClusterInventoryList is a list of ClusterInventories.
// +kubebuilder:object:root=true
type ClusterInventoryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ClusterInventory `json:"items"`
}
