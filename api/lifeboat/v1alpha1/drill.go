package v1alpha1

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// DefaultDrillTimeout bounds a run of a drill that has no timeout.
const DefaultDrillTimeout = 30 * time.Minute

// LabelDrill on a spoke's namespace marks it as a drill's scratch namespace. Its value is the UID of the AgentTask.
const LabelDrill = "lifeboat.io/drill"

// DrillCheck is the user's proof that the restored application works.
// +kubebuilder:validation:XValidation:rule="has(self.podSelector) != has(self.image)",message="a check needs either podSelector, to run in a restored pod, or image, to run in a pod of its own"
type DrillCheck struct {
	// PodSelector picks the restored pod in which the command runs. Without one it
	// runs in a pod of its own, from Image, with each volume at /volumes/PVC.
	// +optional
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`
	// Container is where the command runs. The default is the pod's first.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Container string `json:"container,omitempty"`
	// Image must have the program sleep, besides the command.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Image string `json:"image,omitempty"`

	Command `json:",inline"`
}

// DRDrillSpec says which application's recovery to prove, and when.
type DRDrillSpec struct {
	// DRPCRef names the application's DRPlacementControl.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="drpcRef cannot be changed: create another DRDrill"
	DRPCRef LocalReference `json:"drpcRef"`
	// Cluster is the standby to drill on. The default is the first that is ready.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// +optional
	Check *DrillCheck `json:"check,omitempty"`
	// Timeout bounds one run. The default is 30m.
	// +optional
	Timeout *Duration `json:"timeout,omitempty"`
	// Schedule is a cron expression. Without one the drill runs once.
	// +kubebuilder:validation:MaxLength=128
	// +optional
	Schedule string `json:"schedule,omitempty"`
}

// DrillResult is what a run found.
type DrillResult struct {
	// Point is the recovery point that was restored.
	// +optional
	Point string `json:"point,omitempty"`
	// RecoveryTime is from the start until the workload was ready.
	// +optional
	RecoveryTime *metav1.Duration `json:"recoveryTime,omitempty"`
	// DataAge is how old the point was at the start.
	// +optional
	DataAge *metav1.Duration `json:"dataAge,omitempty"`
	// Proved lists what the run showed to work.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Proved []string `json:"proved,omitempty"`
	// NotProved lists what a real failover needs, and the run left out.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	NotProved []string `json:"notProved,omitempty"`
}

// DrillRun is one run of a drill.
type DrillRun struct {
	Run         `json:",inline"`
	DrillResult `json:",inline"`

	// Cluster is where it runs or ran.
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// Primary is where the application ran meanwhile.
	// +optional
	Primary string `json:"primary,omitempty"`
	// Command is that of the check, as it was for this run. A long one is cut short.
	// +optional
	Command string `json:"command,omitempty"`
	// +optional
	RequestedBy Requester `json:"requestedBy,omitzero"`
	// HubVersion is the release of the hub manager that began it.
	// +optional
	HubVersion string `json:"hubVersion,omitempty"`
}

// DRDrillStatus is the current or last run, and those before it.
type DRDrillStatus struct {
	DrillRun `json:",inline"`

	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Task is the run that is under way.
	// +optional
	Task *TaskReference `json:"task,omitempty"`
	// +optional
	LastScheduleTime *metav1.Time `json:"lastScheduleTime,omitempty"`
	// +optional
	NextScheduleTime *metav1.Time `json:"nextScheduleTime,omitempty"`
	// LastSuccessfulTime is when the newest Completed run ended.
	// +optional
	LastSuccessfulTime *metav1.Time `json:"lastSuccessfulTime,omitempty"`
	// Earlier are the runs before, newest first.
	// +kubebuilder:validation:MaxItems=10
	// +optional
	Earlier []DrillRun `json:"earlier,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// DRDrill proves that an application can be recovered, with no effect on production.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.spec.drpcRef.name`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Recovery",type=string,JSONPath=`.status.recoveryTime`
// +kubebuilder:printcolumn:name="Data age",type=string,JSONPath=`.status.dataAge`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Next run",type=string,JSONPath=`.status.nextScheduleTime`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type DRDrill struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec DRDrillSpec `json:"spec"`
	// +optional
	Status DRDrillStatus `json:"status,omitzero"`
}

// DRDrillList is a list of DRDrills.
// +kubebuilder:object:root=true
type DRDrillList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []DRDrill `json:"items"`
}
