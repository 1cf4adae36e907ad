// Package v1beta1 holds the part of Advanced Cluster Management's
// ManagedClusterView that Lifeboat uses. Its makers publish no usable Go module.
// +kubebuilder:object:generate=true
// +groupName=view.open-cluster-management.io
package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies the kinds of this package.
var GroupVersion = schema.GroupVersion{Group: "view.open-cluster-management.io", Version: "v1beta1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &ManagedClusterView{}, &ManagedClusterViewList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

// Conditions of a view.
const (
	// ConditionProcessing is True while the view's server can read its scope.
	ConditionProcessing = "Processing"
	// ConditionExists is Lifeboat's addition: False proves that the object is absent.
	ConditionExists = "Exists"
)

// Reasons of ConditionProcessing.
const (
	ReasonProcessing  = "GetResourceProcessing"
	ReasonFailed      = "GetResourceFailed"
	ReasonNameInvalid = "ResourceNameInvalid"
	ReasonTypeInvalid = "ResourceTypeInvalid"
	ReasonGVKInvalid  = "ResourceGVKInvalid"
)

// Reasons of ConditionExists.
const (
	ReasonFound    = "Found"
	ReasonNotFound = "NotFound"
)

// ViewScope names one object on a managed cluster, by kind or by resource.
type ViewScope struct {
	// +optional
	Group string `json:"apiGroup,omitempty"`
	// +optional
	Version string `json:"version,omitempty"`
	// +optional
	Kind string `json:"kind,omitempty"`
	// +optional
	Resource string `json:"resource,omitempty"`
	// +optional
	Name string `json:"name,omitempty"`
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// UpdateIntervalSeconds paces servers that poll. Lifeboat's watches instead.
	// +optional
	UpdateIntervalSeconds int32 `json:"updateIntervalSeconds,omitempty"`
}

// ViewSpec says what to look at.
type ViewSpec struct {
	Scope ViewScope `json:"scope"`
}

// ViewStatus is what was seen.
// +structType=atomic
type ViewStatus struct {
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Result is the object as it was last read.
	// +kubebuilder:validation:EmbeddedResource
	// +kubebuilder:pruning:PreserveUnknownFields
	// +optional
	Result runtime.RawExtension `json:"result,omitzero"`
}

// ManagedClusterView shows an object of a managed cluster in that cluster's
// namespace on the hub.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=mcv
// +kubebuilder:subresource:status
type ManagedClusterView struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ViewSpec `json:"spec"`
	// +optional
	Status ViewStatus `json:"status,omitzero"`
}

// ManagedClusterViewList is a list of ManagedClusterViews.
// +kubebuilder:object:root=true
type ManagedClusterViewList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ManagedClusterView `json:"items"`
}
