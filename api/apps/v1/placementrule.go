// Package v1 holds the part of Open Cluster Management's PlacementRule that
// Lifeboat reads and writes. Its makers publish no usable Go module.
// +kubebuilder:object:generate=true
// +groupName=apps.open-cluster-management.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies the kinds of this package.
var GroupVersion = schema.GroupVersion{Group: "apps.open-cluster-management.io", Version: "v1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &PlacementRule{}, &PlacementRuleList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// ClusterReference names a ManagedCluster.
type ClusterReference struct {
	Name string `json:"name"`
}

// ClusterCondition is a condition that a ManagedCluster must have.
type ClusterCondition struct {
	// +optional
	Type string `json:"type,omitempty"`
	// +optional
	Status metav1.ConditionStatus `json:"status,omitempty"`
}

// PlacementRuleSpec constrains where an application may run.
// +kubebuilder:pruning:PreserveUnknownFields
type PlacementRuleSpec struct {
	// +optional
	SchedulerName string `json:"schedulerName,omitempty"`
	// +optional
	ClusterReplicas *int32 `json:"clusterReplicas,omitempty"`
	// +optional
	Clusters []ClusterReference `json:"clusters,omitempty"`
	// +optional
	ClusterSelector *metav1.LabelSelector `json:"clusterSelector,omitempty"`
	// +optional
	ClusterConditions []ClusterCondition `json:"clusterConditions,omitempty"`
}

// Decision is a cluster on which the application should run.
type Decision struct {
	// +optional
	ClusterName string `json:"clusterName,omitempty"`
	// +optional
	ClusterNamespace string `json:"clusterNamespace,omitempty"`
}

// PlacementRuleStatus holds the scheduler's decisions.
type PlacementRuleStatus struct {
	// +optional
	Decisions []Decision `json:"decisions,omitempty"`
}

// PlacementRule tells a GitOps tool where to deploy an application.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=plr
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.status.decisions[0].clusterName`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PlacementRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec PlacementRuleSpec `json:"spec"`
	// +optional
	Status PlacementRuleStatus `json:"status,omitzero"`
}

// PlacementRuleList is a list of PlacementRules.
// +kubebuilder:object:root=true
type PlacementRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []PlacementRule `json:"items"`
}
