package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// MaxActionRecords is how many actions a DRPlacementControl remembers.
const MaxActionRecords = 20

// RecordedAction is what was done to an application. A promotion is recorded under the name of its cause.
type RecordedAction string

// The recorded actions.
const (
	RecordedProtect  RecordedAction = "Protect"
	RecordedFailover RecordedAction = RecordedAction(CauseFailover)
	RecordedRelocate RecordedAction = RecordedAction(CauseRelocate)
	RecordedRollback RecordedAction = RecordedAction(CauseRollback)
	RecordedAbort    RecordedAction = "Abort"
	// RecordedChangePolicy is recorded when the new policy comes into force.
	RecordedChangePolicy RecordedAction = "ChangePolicy"
)

// ActionOutcome is what has become of an action.
type ActionOutcome string

// The outcomes. All but the first are final.
const (
	ActionInProgress ActionOutcome = "InProgress"
	ActionCompleted  ActionOutcome = "Completed"
	// ActionAborted was withdrawn before it went live.
	ActionAborted ActionOutcome = "Aborted"
	// ActionFailed is a rollback that has left the application with the data that it had.
	ActionFailed ActionOutcome = "Failed"
	// ActionReplaced gave way to another action before it was done.
	ActionReplaced ActionOutcome = "Replaced"
	// ActionAdopted found the application protected already, as a new hub does.
	ActionAdopted ActionOutcome = "Adopted"
)

// ActionRecord is one action in an application's history.
type ActionRecord struct {
	// Action is Protect, Failover, Relocate, Rollback, Abort or ChangePolicy.
	Action RecordedAction `json:"action"`
	// Policy is the one that a change has put in force.
	// +optional
	Policy string `json:"policy,omitempty"`
	// From is the cluster that the application was to leave.
	// +optional
	From string `json:"from,omitempty"`
	// To is the cluster that it was to run on.
	// +optional
	To string `json:"to,omitempty"`
	// +optional
	RequestedBy lifeboatv1.Requester `json:"requestedBy,omitzero"`
	// StartTime is when the hub took the action up.
	StartTime metav1.Time `json:"startTime"`
	// +optional
	CompletionTime *metav1.Time `json:"completionTime,omitempty"`
	// Outcome is InProgress, Completed, Aborted, Failed, Replaced or Adopted.
	Outcome ActionOutcome `json:"outcome"`
	// Epoch is the one that was issued for the action.
	// +optional
	Epoch Epoch `json:"epoch,omitzero"`
	// Point is the recovery point that the target started from. It is set when the action goes live.
	// +optional
	Point string `json:"point,omitempty"`
	// Loss is what the action has lost, or until it is live, what it is expected to lose at most.
	// +optional
	Loss lifeboatv1.DataLoss `json:"loss,omitzero"`
	// SalvagedPoint holds what the former primary had when it returned, and so perhaps the lost writes.
	// +optional
	SalvagedPoint string `json:"salvagedPoint,omitempty"`
}

// WentLive reports whether the application was started from a point for this action.
func (r *ActionRecord) WentLive() bool { return r.Point != "" }
