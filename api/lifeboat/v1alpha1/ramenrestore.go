package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionRestored says whether a RamenRestore has created all its PVs and PVCs.
const ConditionRestored = "Restored"

// RamenRestoreSpec names the records of one of Ramen's VolumeReplicationGroups.
// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="spec is immutable: create another RamenRestore"
type RamenRestoreSpec struct {
	// Bucket names a BackupBucket that a DRPolicy gives to this cluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Bucket string `json:"bucket"`
	// Namespace of the group.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	Namespace string `json:"namespace"`
	// Name of the group, which is that of its DRPlacementControl.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$`
	Name string `json:"name"`
	// ProtectedNamespaces are where PVCs may be created. The default is the group's own.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	// +optional
	ProtectedNamespaces []string `json:"protectedNamespaces,omitempty"`
}

// RamenRestoreStatus says how the restore went.
type RamenRestoreStatus struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// RamenRestore asks a cluster's agent to create PVs and PVCs from the records that
// Ramen wrote. Nothing authenticates those, so the kind is for the cluster's administrators.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Restored",type=string,JSONPath=`.status.conditions[?(@.type=="Restored")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Restored")].message`
type RamenRestore struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec RamenRestoreSpec `json:"spec"`
	// +optional
	Status RamenRestoreStatus `json:"status,omitzero"`
}

// RamenRestoreList is a list of RamenRestores.
// +kubebuilder:object:root=true
type RamenRestoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []RamenRestore `json:"items"`
}
