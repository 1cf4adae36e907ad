package v1alpha1

import (
	"slices"
	"time"
)

// The names of a rollback. Its request is spec.rollback, and not a value of spec.action, which stays as the last move left it.
const (
	ActionRollback   Action = "Rollback"
	CauseRollback    Cause  = "Rollback"
	PhaseRollingBack Phase  = "RollingBack"
)

// ReasonNoHistory means that a volume is mirrored or shared, so that no recovery point holds its earlier content.
const ReasonNoHistory Reason = "NoHistory"

// UndoWindow is how long the point that a rollback has saved is kept, whatever the policy's history.
const UndoWindow = 7 * 24 * time.Hour

// Rollback asks to take an application back to a recovery point, on the cluster where it runs.
// +kubebuilder:validation:XValidation:rule="size(self.point) > 0",message="a rollback needs a point from status.recoveryPoints"
type Rollback struct {
	// Point is one of status.recoveryPoints.
	Point PointID `json:"point"`
	// FromEpoch is status.protection.live.epoch, as NUMBER-ID. The request holds only while that epoch is live.
	// A rollback ends it, so no request is carried out twice.
	// +kubebuilder:validation:MaxLength=40
	// +kubebuilder:validation:XValidation:rule="self.matches('^[1-9][0-9]{0,17}-[0-9a-f]{1,16}$')",message="fromEpoch is the number and the id of status.protection.live.epoch, such as 3-9f2c41d7"
	FromEpoch string `json:"fromEpoch"`
	// KeepNewPVCs leaves the PVCs that were added since the point as they are.
	// +optional
	KeepNewPVCs bool `json:"keepNewPVCs,omitempty"`
}

// RollbackPhase is how far a rollback has come, or how it has ended.
type RollbackPhase string

// The phases of a rollback. The first four are in order.
const (
	RollbackChecking  RollbackPhase = "Checking"
	RollbackSaving    RollbackPhase = "Saving"
	RollbackRestoring RollbackPhase = "Restoring"
	RollbackStarting  RollbackPhase = "Starting"
	RollbackCompleted RollbackPhase = "Completed"
	// RollbackRefused means that the check has failed, and nothing was stopped.
	RollbackRefused RollbackPhase = "Refused"
	// RollbackFailed and RollbackWithdrawn mean that the application goes on with the data that it had.
	RollbackFailed    RollbackPhase = "Failed"
	RollbackWithdrawn RollbackPhase = "Withdrawn"
	// RollbackIgnored means that the request is for another epoch than the live one.
	RollbackIgnored RollbackPhase = "Ignored"
)

// RollbackStatus is what has become of the last request for a rollback.
type RollbackStatus struct {
	Request Rollback `json:"request"`
	// ID tells this attempt from any other with the same request.
	ID    string        `json:"id"`
	Phase RollbackPhase `json:"phase"`
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
	// UndoPoint holds the application as it was when the rollback stopped it.
	// +optional
	UndoPoint *Point `json:"undoPoint,omitempty"`
}

// In reports whether the rollback, which may be nil, is in one of the phases.
func (s *RollbackStatus) In(phases ...RollbackPhase) bool {
	return s != nil && slices.Contains(phases, s.Phase)
}

// Withdrawable reports whether the rollback, which may be nil, is under way and not live yet.
func (s *RollbackStatus) Withdrawable() bool {
	return s.In(RollbackChecking, RollbackSaving, RollbackRestoring)
}

// Answers reports whether the status is about the request. Either may be nil.
func (s *RollbackStatus) Answers(request *Rollback) bool {
	return s != nil && request != nil && s.Request == *request
}

// RollbackOrder has the live primary check a point in the step Serve, stop by itself in Drain, and restore the point in Promote.
type RollbackOrder struct {
	// ID is that of the attempt.
	ID    string  `json:"id"`
	Point PointID `json:"point"`
	// +optional
	KeepNewPVCs bool `json:"keepNewPVCs,omitempty"`
}

// RollbackCheck is the live primary's answer to a RollbackOrder in the step Serve.
type RollbackCheck struct {
	// ID is that of the attempt.
	ID     string `json:"id"`
	Result Result `json:"result"`
	// +optional
	Reason Reason `json:"reason,omitempty"`
	// +optional
	Message string `json:"message,omitempty"`
}

// SavedPoint is the final point of a rollback's drain. From then on, the live primary's volumes and objects may have been overwritten.
type SavedPoint struct {
	ID PointID `json:"id"`
	// Drain is the epoch of that drain.
	Drain Epoch `json:"drain"`
}
