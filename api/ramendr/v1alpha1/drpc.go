package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Names that a DRPlacementControl puts on itself and on what it controls.
const (
	DRPCFinalizer           = "drpc.ramendr.openshift.io/finalizer"
	DRPCNameAnnotation      = "drplacementcontrol.ramendr.openshift.io/drpc-name"
	DRPCNamespaceAnnotation = "drplacementcontrol.ramendr.openshift.io/drpc-namespace"
	AppNamespaceAnnotation  = "drplacementcontrol.ramendr.openshift.io/app-namespace"
)

// ConfirmAnnotation lets a spec that disagrees with where the application runs
// take effect as it is. Its value is the ID of the live epoch, so it serves once.
const ConfirmAnnotation = "lifeboat.io/confirm-epoch"

// Action is a request to move an application.
type Action string

// The actions.
const (
	// ActionFailover moves to failoverCluster without the source's help.
	ActionFailover Action = "Failover"
	// ActionRelocate moves to preferredCluster and loses nothing.
	ActionRelocate Action = "Relocate"
	// ActionFailback is the 2021 name for a relocation after a failover.
	ActionFailback Action = "Failback"
)

// DRPlacementControlSpec says what to protect and where it should run.
// +kubebuilder:validation:XValidation:rule="!has(self.action) || self.action != 'Failover' || (has(self.failoverCluster) && size(self.failoverCluster) > 0)",fieldPath=".failoverCluster",reason=FieldValueRequired,message="action Failover needs failoverCluster, the cluster to move to"
// +kubebuilder:validation:XValidation:rule="has(self.protectedNamespaces) == has(oldSelf.protectedNamespaces) && (has(self.protectedNamespaces) || has(self.kubeObjectProtection) == has(oldSelf.kubeObjectProtection))",message="protectedNamespaces and kubeObjectProtection can't be added or removed: delete this object and apply it anew, which leaves the application running"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.dryRun) || !oldSelf.dryRun || (has(self.dryRun) && self.dryRun) || !has(self.action) || size(self.action) == 0",message="ending dryRun would carry out the action for real: remove spec.action in the same edit, and set it in another if you mean to move the application"
type DRPlacementControlSpec struct {
	// PlacementRef names the Placement or PlacementRule that deploys the application.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="placementRef is immutable"
	// +kubebuilder:validation:XValidation:rule="has(self.name) && size(self.name) > 0",message="placementRef needs a name"
	// +kubebuilder:validation:XValidation:rule="!has(self.kind) || self.kind in ['Placement', 'PlacementRule']",message="placementRef.kind must be Placement or PlacementRule"
	PlacementRef corev1.ObjectReference `json:"placementRef"`
	// DRPolicyRef names the DRPolicy. After a change, the earlier policy stays in force until the new one protects the application.
	// +kubebuilder:validation:XValidation:rule="has(self.name) && size(self.name) > 0",message="drPolicyRef needs a name"
	DRPolicyRef corev1.ObjectReference `json:"drPolicyRef"`
	// PVCSelector picks the PVCs to protect. Empty picks all in the namespace.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="pvcSelector is immutable"
	PVCSelector metav1.LabelSelector `json:"pvcSelector"`
	// PreferredCluster is where the application is first deployed, and relocated to.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	PreferredCluster string `json:"preferredCluster,omitempty"`
	// FailoverCluster is where a failover goes.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	FailoverCluster string `json:"failoverCluster,omitempty"`
	// Action moves the application. Removing it withdraws one that is under way.
	// +kubebuilder:validation:Enum=Failover;Relocate;Failback;""
	// +optional
	Action Action `json:"action,omitempty"`
	// RecoveryPoint makes a failover start from this point instead of the newest.
	// +optional
	RecoveryPoint PointID `json:"recoveryPoint,omitempty"`
	// Rollback takes the application back to a recovery point where it runs, once. Removing it withdraws one that is under way.
	// +optional
	Rollback *Rollback `json:"rollback,omitempty"`
	// ProtectedNamespaces are the application's, with their objects. Only an object
	// in an admin namespace may name others than its own.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="protectedNamespaces is immutable"
	// +listType=set
	// +optional
	ProtectedNamespaces []string `json:"protectedNamespaces,omitempty"`
	// KubeObjectProtection protects an application that no GitOps tool deploys.
	// +optional
	KubeObjectProtection *KubeObjectProtection `json:"kubeObjectProtection,omitempty"`
	// Accept lists the gaps with which the application still counts as protected.
	// +optional
	Accept lifeboatv1.Gaps `json:"accept,omitempty"`
	// Overrides say what differs on a cluster. They are applied as the objects arrive there, and no recovery point holds them.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=cluster
	// +optional
	Overrides []ClusterOverrides `json:"overrides,omitempty"`
	// Traffic points host names at the cluster where the application is ready, and tells a webhook.
	// +optional
	Traffic *Traffic `json:"traffic,omitempty"`
	// DryRun runs a DRDrill in place of the action, and nothing moves. It can be removed only together with the action.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
	// VolSyncSpec is not supported, and is refused by name unless it is empty.
	// +optional
	VolSyncSpec *VolSyncSpec `json:"volSyncSpec,omitempty"`
	// RetainNamespaceSCCAcrossPeers is not supported, and is refused by name.
	// +optional
	RetainNamespaceSCCAcrossPeers bool `json:"retainNamespaceSCCAcrossPeers,omitempty"`
}

// ProtectsObjects reports whether Lifeboat deploys the application, rather than a GitOps tool.
func (s *DRPlacementControlSpec) ProtectsObjects() bool {
	return s.KubeObjectProtection != nil || len(s.ProtectedNamespaces) > 0
}

// DRPlacementControl protects one application and moves it between clusters.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=drpc
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="preferredCluster",type=string,JSONPath=`.spec.preferredCluster`
// +kubebuilder:printcolumn:name="failoverCluster",type=string,JSONPath=`.spec.failoverCluster`
// +kubebuilder:printcolumn:name="desiredState",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="currentState",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="progression",type=string,JSONPath=`.status.progression`,priority=2
// +kubebuilder:printcolumn:name="start time",type=string,JSONPath=`.status.actionStartTime`,priority=2
// +kubebuilder:printcolumn:name="duration",type=string,JSONPath=`.status.actionDuration`,priority=2
// +kubebuilder:printcolumn:name="peer ready",type=string,JSONPath=`.status.conditions[?(@.type=="PeerReady")].status`,priority=2
type DRPlacementControl struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec DRPlacementControlSpec `json:"spec"`
	// +optional
	Status DRPlacementControlStatus `json:"status,omitzero"`
}

// GroupNamespace holds the application's VolumeReplicationGroups and its records.
func (d *DRPlacementControl) GroupNamespace() string {
	if ledger := d.Status.Protection; ledger != nil && ledger.Namespace != "" {
		return ledger.Namespace
	}
	return d.Namespace
}

// DRPlacementControlList is a list of DRPlacementControls.
// +kubebuilder:object:root=true
type DRPlacementControlList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []DRPlacementControl `json:"items"`
}
