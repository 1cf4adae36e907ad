package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Conditions of a DRPlacementControl, in the order that they are listed.
const (
	// ConditionAvailable means that the application is placed where the spec asks, with usable volumes.
	ConditionAvailable = "Available"
	// ConditionPeerReady means that a standby holds a whole point of the live epoch.
	ConditionPeerReady = "PeerReady"
	// ConditionProtected means that every volume is replicated and every store is up to date.
	ConditionProtected = "Protected"
	// ConditionWorkloadsReady means that the application runs on the live primary.
	ConditionWorkloadsReady = "WorkloadsReady"
)

// Phase sums up a DRPlacementControl.
type Phase string

// The phases.
const (
	PhaseInitiating  Phase = "Initiating"
	PhaseDeploying   Phase = "Deploying"
	PhaseDeployed    Phase = "Deployed"
	PhaseFailingOver Phase = "FailingOver"
	PhaseFailedOver  Phase = "FailedOver"
	PhaseRelocating  Phase = "Relocating"
	PhaseRelocated   Phase = "Relocated"
	PhaseWaitForUser Phase = "WaitForUser"
	PhaseDeleting    Phase = "Deleting"
)

// Progression is the step within a phase.
type Progression string

// The progressions.
const (
	ProgressionCompleted           Progression = "Completed"
	ProgressionCheckingClusters    Progression = "CheckingClusters"
	ProgressionWaitForFencing      Progression = "WaitForFencing"
	ProgressionWaitForReadiness    Progression = "WaitForReadiness"
	ProgressionWaitingForRestore   Progression = "WaitingForResourceRestore"
	ProgressionRunningFinalSync    Progression = "RunningFinalSync"
	ProgressionEnsuringSecondary   Progression = "EnsuringVolumesAreSecondary"
	ProgressionUpdatingPlacement   Progression = "UpdatingPlacement"
	ProgressionCleaningUp          Progression = "Cleaning Up"
	ProgressionWaitOnUserToCleanUp Progression = "WaitOnUserToCleanUp"
	ProgressionTestingFailover     Progression = "TestingFailover"
	ProgressionPaused              Progression = "Paused"
	ProgressionDeleting            Progression = "Deleting"
)

// DRState is the 2021 spelling of the phase.
type DRState string

// The 2021 states.
const (
	StateInitial     DRState = "Initial"
	StateFailingOver DRState = "Failing-over"
	StateFailedOver  DRState = "Failed-over"
	StateFailingBack DRState = "Failing-back"
	StateFailedBack  DRState = "Failed-back"
	StateRelocating  DRState = "Relocating"
	StateRelocated   DRState = "Relocated"
)

// ClusterDecision names a cluster as a PlacementRule's decision does.
type ClusterDecision struct {
	// +optional
	ClusterName string `json:"clusterName,omitempty"`
	// +optional
	ClusterNamespace string `json:"clusterNamespace,omitempty"`
}

// ResourceMeta identifies the primary's VolumeReplicationGroup.
// +kubebuilder:pruning:PreserveUnknownFields
type ResourceMeta struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace"`
	Generation int64  `json:"generation"`
	// +optional
	ProtectedPVCs []string `json:"protectedpvcs,omitempty"`
}

// ResourceConditions repeats the conditions of the primary's VolumeReplicationGroup.
type ResourceConditions struct {
	// +optional
	ResourceMeta ResourceMeta `json:"resourceMeta,omitzero"`
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// ActionTime is how long the last finished action of one kind took.
type ActionTime struct {
	Action   Action          `json:"action"`
	Duration metav1.Duration `json:"duration"`
}

// DRPlacementControlStatus says where the application runs and how well it is protected.
// +kubebuilder:pruning:PreserveUnknownFields
// +structType=atomic
type DRPlacementControlStatus struct {
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// +optional
	Progression Progression `json:"progression,omitempty"`
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	LastKnownDRState DRState `json:"lastKnownDRState,omitempty"`
	// ActionStartTime is when the hub took up the current or last action.
	// +optional
	ActionStartTime *metav1.Time `json:"actionStartTime,omitempty"`
	// ActionDuration is how long it took until the placement named its target.
	// +optional
	ActionDuration *metav1.Duration `json:"actionDuration,omitempty"`
	// ActionTimes holds the last duration of each kind of action.
	// +listType=map
	// +listMapKey=action
	// +optional
	ActionTimes []ActionTime `json:"actionTimes,omitempty"`
	// History has the last actions, newest first, with who asked for each and what it lost.
	// +kubebuilder:validation:MaxItems=20
	// +optional
	History []ActionRecord `json:"history,omitempty"`
	// PreferredDecision is where a relocation goes without a preferredCluster.
	// +optional
	PreferredDecision ClusterDecision `json:"preferredDecision,omitzero"`
	// LastGroupSyncTime is the capture time of the newest point that is whole
	// away from the primary's site.
	// +optional
	LastGroupSyncTime *metav1.Time `json:"lastGroupSyncTime,omitempty"`
	// +optional
	LastGroupSyncDuration *metav1.Duration `json:"lastGroupSyncDuration,omitempty"`
	// +optional
	LastGroupSyncBytes *int64 `json:"lastGroupSyncBytes,omitempty"`
	// LastKubeObjectProtectionTime is the same, if the points hold objects.
	// +optional
	LastKubeObjectProtectionTime *metav1.Time `json:"lastKubeObjectProtectionTime,omitempty"`
	// RecoveryPoints are the mover's points that spec.recoveryPoint and spec.rollback can name, newest first.
	// +kubebuilder:validation:MaxItems=400
	// +optional
	RecoveryPoints []Point `json:"recoveryPoints,omitempty"`
	// Rollback is what has become of the last spec.rollback.
	// +optional
	Rollback *RollbackStatus `json:"rollback,omitempty"`
	// Transfer is the progress of the movers that an action or the primary waits for.
	// +optional
	Transfer *Transfer `json:"transfer,omitempty"`
	// Workloads says whether the application has started on the live primary.
	// +optional
	Workloads *Workloads `json:"workloads,omitempty"`
	// ExpectedWorkloads is what WorkloadsReady waits for after a move.
	// +optional
	ExpectedWorkloads ExpectedWorkloads `json:"expectedWorkloads,omitzero"`
	// Traffic is where spec.traffic points.
	// +optional
	Traffic *TrafficStatus `json:"traffic,omitempty"`
	// ReadyStandbys are the clusters for which PeerReady holds.
	// +listType=set
	// +optional
	ReadyStandbys []string `json:"readyStandbys,omitempty"`
	// UnavailableClusters are those of the policy that are out of use. They are here for a tenant, who may not read clusters.
	// +listType=map
	// +listMapKey=name
	// +optional
	UnavailableClusters []UnavailableCluster `json:"unavailableClusters,omitempty"`
	// +optional
	ResourceConditions ResourceConditions `json:"resourceConditions,omitzero"`
	// Protection is the hub's record of which cluster is primary.
	// +optional
	Protection *Protection `json:"protection,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}
