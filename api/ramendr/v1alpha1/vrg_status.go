package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// Conditions of a VolumeReplicationGroup.
const (
	// ConditionDataReady means that the volumes are in the ordered role.
	ConditionDataReady = "DataReady"
	// ConditionDataProtected means that every volume's data is replicated.
	ConditionDataProtected = "DataProtected"
	// ConditionClusterDataReady means that the PVs and PVCs are in place.
	ConditionClusterDataReady = "ClusterDataReady"
	// ConditionClusterDataProtected means that every store holds the newest point.
	ConditionClusterDataProtected = "ClusterDataProtected"
)

// State is the role that a cluster's volumes are in.
type State string

// The states.
const (
	PrimaryState   State = "Primary"
	SecondaryState State = "Secondary"
	UnknownState   State = "Unknown"
)

// Result is how far an order has come.
type Result string

// The results.
const (
	// Working means that the agent needs only time.
	Working Result = "Working"
	// Blocked means that the agent can't go on until something is fixed.
	Blocked Result = "Blocked"
	// Done means that the order is carried out.
	Done Result = "Done"
)

// Outcome is the agent's answer to an order.
type Outcome struct {
	// Epoch and Step echo the order.
	Epoch Epoch `json:"epoch"`
	Step  Step  `json:"step"`

	Result Result `json:"result"`
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// Point is the base point of a promotion, or the final point of a drain. A blocked promotion offers it to a person.
	// +optional
	Point PointID `json:"point,omitempty"`
}

// Method is how a volume is replicated.
type Method string

// The methods.
const (
	// MethodStorage means that the storage mirrors the volume.
	MethodStorage Method = "storage"
	// MethodMover means that a mover copies the volume's files through the stores.
	MethodMover Method = "mover"
	// MethodShared means that every cluster reaches the same volume.
	MethodShared Method = "shared"
)

// ProtectedPVC is one volume of the group.
// +kubebuilder:pruning:PreserveUnknownFields
type ProtectedPVC struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// +optional
	StorageClassName string `json:"storageClassName,omitempty"`
	// +optional
	Method Method `json:"method,omitempty"`
	// Grouped means that it is in a mirror group.
	// +optional
	Grouped bool `json:"grouped,omitempty"`
	// +optional
	LastSyncTime *metav1.Time `json:"lastSyncTime,omitempty"`
}

// MaxPVCs bounds an application, so that its report fits etcd with the longest names.
const MaxPVCs = 1000

// Transfer is how far movers have come.
type Transfer struct {
	BytesDone  int64 `json:"bytesDone"`
	BytesTotal int64 `json:"bytesTotal"`
}

// VolumeReplicationGroupStatus is the agent's report.
// +kubebuilder:pruning:PreserveUnknownFields
// +structType=atomic
type VolumeReplicationGroupStatus struct {
	// +optional
	State State `json:"state,omitempty"`
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	Outcome Outcome `json:"outcome,omitzero"`
	// +optional
	ProtectedPVCs []ProtectedPVC `json:"protectedPVCs,omitempty"`
	// Survey answers the step of that name.
	// +optional
	Survey Survey `json:"survey,omitzero"`
	// LastGroupSync is the newest point that is whole away from this site, and that a failover would take.
	// +optional
	LastGroupSync *Point `json:"lastGroupSync,omitempty"`
	// Mirroring is passed on to the live primary.
	// +optional
	Mirroring *Mirroring `json:"mirroring,omitempty"`
	// HeldPoint is the last point that a standby's waiting volumes held whole.
	// +optional
	HeldPoint *Point `json:"heldPoint,omitempty"`
	// MirroredPoint is the newest point that a standby has found, if it has only mirrors. It is reported only while the primary is silent.
	// +optional
	MirroredPoint *Point `json:"mirroredPoint,omitempty"`
	// PointPVCs are those of the newest point that a standby has found, as NAMESPACE/NAME.
	// +optional
	PointPVCs []string `json:"pointPVCs,omitempty"`
	// RecoveryPoints are the mover's points that a standby can restore, newest first. A primary lists those that it knows of.
	// +kubebuilder:validation:MaxItems=400
	// +optional
	RecoveryPoints []Point `json:"recoveryPoints,omitempty"`
	// Transfer is the progress of movers that have been running for a while.
	// +optional
	Transfer *Transfer `json:"transfer,omitempty"`
	// Workloads says whether the application has started on the live primary.
	// +optional
	Workloads *Workloads `json:"workloads,omitempty"`
	// Superseded is a later promotion than the order's, which a store shows to have gone live.
	// +optional
	Superseded *Promotion `json:"superseded,omitempty"`
	// OwedHooks run even if the agent dies first.
	// +kubebuilder:validation:MaxItems=10000
	// +optional
	OwedHooks []lifeboatv1.OwedHook `json:"owedHooks,omitempty"`
	// OwedScaleUp means that a Recipe may have scaled workloads down for a capture. They are scaled up even if the agent dies first.
	// +optional
	OwedScaleUp bool `json:"owedScaleUp,omitempty"`
	// FollowsRecipe means that the agent obeys the spec's recipeRef, which one of an earlier release does not.
	// +optional
	FollowsRecipe bool `json:"followsRecipe,omitempty"`
	// PointFormat is the newest version of a recovery point that the agent reads. Absent means 1.
	// +optional
	PointFormat int32 `json:"pointFormat,omitempty"`
	// KnowsGroups means that the agent obeys mirrorInGroups and volumeGroupSnapshotClassSelector, which one of an earlier release does not.
	// +optional
	KnowsGroups bool `json:"knowsGroups,omitempty"`
	// KnowsRollback means that the agent obeys order.rollback, which one of an earlier release does not.
	// +optional
	KnowsRollback bool `json:"knowsRollback,omitempty"`
	// RollbackCheck says whether the rollback in the order can begin.
	// +optional
	RollbackCheck *RollbackCheck `json:"rollbackCheck,omitempty"`
	// Departures are the PersistentVolumes whose PVC was deleted or deselected.
	// They are kept until the hub confirms that this cluster is still primary.
	// +optional
	Departures []types.UID `json:"departures,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
