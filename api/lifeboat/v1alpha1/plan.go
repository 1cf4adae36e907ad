package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// PlanAction is how a plan moves each application.
// +kubebuilder:validation:Enum=Failover;Relocate
type PlanAction string

// The actions, which are those of a DRPlacementControl.
const (
	PlanFailover PlanAction = "Failover"
	PlanRelocate PlanAction = "Relocate"
)

// FailurePolicy says what an application that did not arrive does to later waves.
// +kubebuilder:validation:Enum=Stop;Continue
type FailurePolicy string

// The failure policies.
const (
	FailureStop     FailurePolicy = "Stop"
	FailureContinue FailurePolicy = "Continue"
)

// Wave is a set of applications that must be ready before the next set moves.
type Wave struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// Selector picks DRPlacementControls by their labels. Empty picks all that no earlier wave has.
	// +optional
	Selector metav1.LabelSelector `json:"selector,omitzero"`
}

// DRPlanSpec says which applications leave a cluster, and in what order. They are picked once, when the plan starts.
// +kubebuilder:validation:XValidation:rule="!has(self.to) || self.to != self.from",message="to must be another cluster than from"
// +kubebuilder:validation:XValidation:rule="self.from == oldSelf.from && self.action == oldSelf.action && (has(self.to) ? has(oldSelf.to) && self.to == oldSelf.to : !has(oldSelf.to))",message="from, to and action cannot be changed: create another DRPlan"
type DRPlanSpec struct {
	// From is the cluster to empty.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	From string `json:"from"`
	// To is the cluster to move to. The default is a standby of each
	// application, and of those one that answers.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +optional
	To string `json:"to,omitempty"`
	// Action is Relocate, which loses nothing and needs both clusters, or Failover.
	Action PlanAction `json:"action"`
	// Namespaces are the hub namespaces to pick from. The default is all for a plan in
	// an admin namespace. Any other plan reaches only its own.
	// +optional
	Namespaces Patterns `json:"namespaces,omitempty"`
	// Selector picks DRPlacementControls by their labels. Empty picks all.
	// +optional
	Selector metav1.LabelSelector `json:"selector,omitzero"`
	// Waves move in order. An application is in the first that picks it, or else moves after them all.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Waves []Wave `json:"waves,omitempty"`
	// Concurrency is how many applications move at once.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=10
	// +optional
	Concurrency int32 `json:"concurrency,omitempty"`
	// Timeout is how long each application has to move and become ready. The default is 15m.
	// +optional
	Timeout *Duration `json:"timeout,omitempty"`
	// OnFailure says whether later waves start after an application did not arrive.
	// +kubebuilder:default=Stop
	// +optional
	OnFailure FailurePolicy `json:"onFailure,omitempty"`
	// Cancel starts no more applications. It withdraws no action.
	// +optional
	Cancel bool `json:"cancel,omitempty"`
}

// MoveState is how far one application of a plan has come.
type MoveState string

// The states. The last four are final.
const (
	// MovePending waits for its wave or its turn.
	MovePending MoveState = "Pending"
	// MoveMoving has its action ordered.
	MoveMoving MoveState = "Moving"
	// MoveStarting is on its target, and its workloads are not yet ready.
	MoveStarting MoveState = "Starting"
	MoveReady    MoveState = "Ready"
	// MoveFailed could not be ordered, or ran out of time. An ordered action stays in force.
	MoveFailed MoveState = "Failed"
	// MoveOverridden was edited or deleted by someone else, and is left alone.
	MoveOverridden MoveState = "Overridden"
	// MoveSkipped was never touched, since the plan stopped.
	MoveSkipped MoveState = "Skipped"
)

// Active reports whether the application counts against the plan's concurrency.
func (s MoveState) Active() bool { return s == MoveMoving || s == MoveStarting }

// Final reports whether the plan is done with the application.
func (s MoveState) Final() bool { return s != MovePending && !s.Active() }

// Move is one application of a plan.
type Move struct {
	// Namespace, Name and UID are its DRPlacementControl's.
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
	// Generation is that of the spec that the plan found, and the only one that it edits.
	Generation int64 `json:"generation"`
	// DryRun means that this spec had dryRun, which the plan ends in an edit of its own.
	// +optional
	DryRun bool `json:"dryRun,omitempty"`
	// Wave is empty for an application that no wave picks.
	// +optional
	Wave string `json:"wave,omitempty"`
	// +optional
	To    string    `json:"to,omitempty"`
	State MoveState `json:"state"`
	// Message says what is awaited, or why it did not arrive.
	// +optional
	Message string `json:"message,omitempty"`
	// +optional
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Action is the one that has taken it to its target. It differs from the plan's if another was under way.
	// +optional
	Action string `json:"action,omitempty"`
	// Point is the recovery point that it started from there.
	// +optional
	Point string `json:"point,omitempty"`
	// Loss is what that action has lost.
	// +optional
	Loss DataLoss `json:"loss,omitzero"`
}

// DRPlanStatus is all that a plan knows.
type DRPlanStatus struct {
	// +optional
	Phase Phase `json:"phase,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// +optional
	StartTime *metav1.Time `json:"startTime,omitempty"`
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// +optional
	RequestedBy Requester `json:"requestedBy,omitzero"`
	// HubVersion is the release of the hub manager that began it.
	// +optional
	HubVersion string `json:"hubVersion,omitempty"`
	// Ready counts the applications that have arrived, out of Total.
	// +optional
	Ready int32 `json:"ready"`
	// +optional
	Total int32 `json:"total"`
	// Applications are in the order in which they move.
	// +optional
	Applications []Move `json:"applications,omitempty"`
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Run is what a plan's status has in common with a backup's or a drill's.
func (s *DRPlanStatus) Run() Run {
	return Run{Phase: s.Phase, Message: s.Message, StartTime: s.StartTime, CompletionTime: s.CompletionTime}
}

// DRPlan moves the applications of a whole cluster, once.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="From",type=string,JSONPath=`.spec.from`
// +kubebuilder:printcolumn:name="Action",type=string,JSONPath=`.spec.action`
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Ready",type=integer,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Total",type=integer,JSONPath=`.status.total`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`,priority=1
type DRPlan struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec DRPlanSpec `json:"spec"`
	// +optional
	Status DRPlanStatus `json:"status,omitzero"`
}

// DRPlanList is a list of DRPlans.
// +kubebuilder:object:root=true
type DRPlanList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []DRPlan `json:"items"`
}
