// Package v1alpha1 holds the disaster recovery kinds. Their API is Ramen's, so
// that existing manifests, runbooks and alerts keep working.
// +kubebuilder:object:generate=true
// +groupName=ramendr.openshift.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion identifies the kinds of this package.
var GroupVersion = schema.GroupVersion{Group: "ramendr.openshift.io", Version: "v1alpha1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&DRPolicy{}, &DRPolicyList{},
		&DRCluster{}, &DRClusterList{},
		&DRPlacementControl{}, &DRPlacementControlList{},
		&VolumeReplicationGroup{}, &VolumeReplicationGroupList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
