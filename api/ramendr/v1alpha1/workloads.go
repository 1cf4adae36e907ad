package v1alpha1

// NoWorkloadsAnnotation says with the value true that a DRPlacementControl's application is not expected to have workloads.
const NoWorkloadsAnnotation = "lifeboat.io/no-workloads"

// Reasons of the condition WorkloadsReady that are no fault.
const (
	// ReasonNoWorkloads means that the application consists of volumes only.
	ReasonNoWorkloads  Reason = "NoWorkloads"
	ReasonScaledToZero Reason = "ScaledToZero"
	// ReasonNotDeployed means that workloads which the application had before a move have yet to appear.
	ReasonNotDeployed Reason = "NotDeployed"
	ReasonPending     Reason = "Pending"
	ReasonStarting    Reason = "Starting"
)

// Reasons for which workloads fail.
const (
	ReasonCrashLoopBackOff     Reason = "CrashLoopBackOff"
	ReasonImagePullBackOff     Reason = "ImagePullBackOff"
	ReasonCreateContainerError Reason = "CreateContainerError"
	ReasonUnschedulable        Reason = "Unschedulable"
	// ReasonFailedCreate means that the cluster refuses a workload's pods, as when a quota is used up.
	ReasonFailedCreate Reason = "FailedCreate"
	// ReasonWorkloadsGone means that workloads were deleted from the primary on which they ran.
	ReasonWorkloadsGone Reason = "WorkloadsGone"
	// ReasonPodNotReady means that a pod has ceased to be ready, or has taken too long to become so.
	ReasonPodNotReady Reason = "PodNotReady"
)

// Presence is how much of an application is deployed on a cluster.
type Presence string

// The presences, from least to most.
const (
	// PresenceNone means that there is no workload and no pod.
	PresenceNone Presence = "None"
	// PresenceUnmounted means that there are some, and none uses a protected PVC.
	PresenceUnmounted Presence = "Unmounted"
	// PresenceMounted means that one uses a protected PVC.
	PresenceMounted Presence = "Mounted"
)

// Covers reports whether p is at least as much as other.
func (p Presence) Covers(other Presence) bool {
	return p == other || p == PresenceMounted || other == PresenceNone
}

// Workloads sums up whether an application runs on its primary.
type Workloads struct {
	// Epoch is the live epoch in which this was seen.
	Epoch Epoch `json:"epoch"`
	// Ready means that every workload and pod that is there is ready. Presence says how much is there.
	Ready bool `json:"ready"`
	// +optional
	Presence Presence `json:"presence,omitempty"`
	// BarePods means that only pods that have no controller, or run to completion, make up that presence.
	// +optional
	BarePods bool `json:"barePods,omitempty"`
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// Waiting names the first thing that is not ready, with the cause.
	// +optional
	Waiting string `json:"waiting,omitempty"`
}

// ExpectedWorkloads is how much of an application was last deployed. After a move, it tells an application
// that has no workloads from one that a GitOps tool has yet to deploy.
type ExpectedWorkloads struct {
	// Epoch is the live epoch in which this was seen.
	Epoch    Epoch    `json:"epoch"`
	Presence Presence `json:"presence"`
	// BarePods means that only pods that may end for good made up that presence.
	// +optional
	BarePods bool `json:"barePods,omitempty"`
}
