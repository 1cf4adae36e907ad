package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ConditionValidated says whether a DRPolicy or DRCluster is usable.
const ConditionValidated = "Validated"

// PolicyCluster is a cluster with the store at its site.
type PolicyCluster struct {
	// Name of the ManagedCluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// S3ProfileName names the BackupBucket at the cluster's site.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	S3ProfileName string `json:"s3ProfileName"`
}

// Replication says how often, and with which classes, volumes are replicated.
type Replication struct {
	// SchedulingInterval is the time between recovery points. Empty means that the clusters share their storage.
	// +optional
	SchedulingInterval Interval `json:"schedulingInterval,omitempty"`
	// ReplicationClassSelector narrows the VolumeReplicationClasses and VolumeGroupReplicationClasses in use.
	// +optional
	ReplicationClassSelector metav1.LabelSelector `json:"replicationClassSelector,omitzero"`
	// VolumeSnapshotClassSelector narrows the VolumeSnapshotClasses in use.
	// +optional
	VolumeSnapshotClassSelector metav1.LabelSelector `json:"volumeSnapshotClassSelector,omitzero"`
	// VolumeGroupSnapshotClassSelector narrows the VolumeGroupSnapshotClasses in use.
	// +optional
	VolumeGroupSnapshotClassSelector metav1.LabelSelector `json:"volumeGroupSnapshotClassSelector,omitzero"`
	// History says which of the mover's recovery points are kept.
	// +optional
	History History `json:"history,omitzero"`
}

// Synchronous reports whether the clusters share their storage.
func (r *Replication) Synchronous() bool { return r.SchedulingInterval == "" }

// DRPolicySpec names the clusters among which applications may move.
// +kubebuilder:validation:XValidation:rule="has(self.drClusters) != has(self.drClusterSet)",message="set exactly one of drClusters and drClusterSet"
// +kubebuilder:validation:XValidation:rule="has(self.drClusters) == has(oldSelf.drClusters)",message="drClusters and drClusterSet are immutable: create another DRPolicy"
// +kubebuilder:validation:XValidation:rule="has(self.schedulingInterval) && has(oldSelf.schedulingInterval) ? self.schedulingInterval == oldSelf.schedulingInterval : (!has(self.schedulingInterval) || size(self.schedulingInterval) == 0) && (!has(oldSelf.schedulingInterval) || size(oldSelf.schedulingInterval) == 0)",message="schedulingInterval is immutable: create another DRPolicy"
type DRPolicySpec struct {
	// DRClusters names two or more DRClusters.
	// +kubebuilder:validation:MinItems=2
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="drClusters is immutable: create another DRPolicy"
	// +listType=set
	// +optional
	DRClusters []string `json:"drClusters,omitempty"`
	// DRClusterSet is the 2021 spelling, which needs no DRCluster objects.
	// +kubebuilder:validation:MinItems=2
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:XValidation:rule="self.map(c, c.name) == oldSelf.map(c, c.name)",message="the clusters of drClusterSet are immutable: create another DRPolicy"
	// +listType=map
	// +listMapKey=name
	// +optional
	DRClusterSet []PolicyCluster `json:"drClusterSet,omitempty"`

	// TrafficGrants say which host names and webhooks tenants may name in spec.traffic of this policy's applications.
	// +kubebuilder:validation:MaxItems=1024
	// +listType=map
	// +listMapKey=namespace
	// +optional
	TrafficGrants []TrafficGrant `json:"trafficGrants,omitempty"`

	// NetworkMappingRef is not supported, and is refused by name.
	// +optional
	NetworkMappingRef *NetworkMappingRef `json:"networkMappingRef,omitempty"`

	Replication `json:",inline"`
}

// ClusterNames lists the policy's clusters in either spelling.
func (s *DRPolicySpec) ClusterNames() []string {
	return append(ClusterNames(s.DRClusterSet), s.DRClusters...)
}

// ClusterNames lists the names of clusters.
func ClusterNames(clusters []PolicyCluster) []string {
	names := make([]string, len(clusters))
	for i, cluster := range clusters {
		names[i] = cluster.Name
	}
	return names
}

// DRPolicyStatus says whether the policy is usable.
// +kubebuilder:pruning:PreserveUnknownFields
type DRPolicyStatus struct {
	// Clusters are the policy's clusters with their stores, in either spelling.
	// +optional
	Clusters []PolicyCluster `json:"clusters,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// DRPolicy is a set of clusters that protect each other, and how often they sync.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Interval",type=string,JSONPath=`.spec.schedulingInterval`
// +kubebuilder:printcolumn:name="Validated",type=string,JSONPath=`.status.conditions[?(@.type=="Validated")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Validated")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DRPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DRPolicySpec `json:"spec"`
	// +optional
	Status DRPolicyStatus `json:"status,omitzero"`
}

// DRPolicyList is a list of DRPolicies.
// +kubebuilder:object:root=true
type DRPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DRPolicy `json:"items"`
}
