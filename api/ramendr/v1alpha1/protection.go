package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Stage is how far a pending promotion has come.
type Stage string

// The stages, in order. Only a relocation has the first, a relocation or a rollback the second, and only a synchronous failover the third.
const (
	StageChecking  Stage = "Checking"
	StageDraining  Stage = "Draining"
	StageFencing   Stage = "Fencing"
	StagePromoting Stage = "Promoting"
)

// PendingPromotion is an epoch that is stored but not yet live. Its BasePoint,
// if set, is the only point that the target may start from.
type PendingPromotion struct {
	Promotion `json:",inline"`

	Stage Stage `json:"stage"`
	// NewestKnown is the newest point that the source had reported.
	// +optional
	NewestKnown PointID `json:"newestKnown,omitempty"`
	// Undeployed means that the placement's decision may have been cleared on the way.
	// +optional
	Undeployed bool `json:"undeployed,omitempty"`
	// Saved is set once a rollback may have overwritten the live primary. A withdrawal then restores that point.
	// +optional
	Saved *SavedPoint `json:"saved,omitempty"`
}

// ActionRun is an action that the hub has taken up and not yet finished.
type ActionRun struct {
	// Action is empty for the first deployment.
	// +optional
	Action    Action           `json:"action,omitempty"`
	StartTime metav1.MicroTime `json:"startTime"`
}

// Teardown is how far the deletion of a DRPlacementControl has come.
type Teardown string

// The steps of a teardown, in order.
const (
	TeardownReleasing Teardown = "Releasing"
	TeardownRemoving  Teardown = "Removing"
)

// LedgerFormat is the newest FormatVersion of a Protection that this release acts on.
// A ledger has version 2 only while a rollback is pending, or its saved point is needed.
const LedgerFormat = 2

// Protection is the hub's ledger for one application. Every order and every
// placement decision follows from what is stored here.
type Protection struct {
	// FormatVersion is 1 if it is absent. A hub leaves alone a ledger of a version that it does not know.
	// +optional
	FormatVersion int32 `json:"formatVersion,omitempty"`
	// Lineage is the random ID of this protection of the application.
	// +optional
	Lineage string `json:"lineage,omitempty"`
	// SurveyLineage is the ID under which the clusters were surveyed, if an earlier lineage was then adopted.
	// +optional
	SurveyLineage string `json:"surveyLineage,omitempty"`
	// Namespace holds the application's groups, if that is not the DRPlacementControl's own.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// Policy names the DRPolicy in force. If it is absent, that is the spec's.
	// +optional
	Policy string `json:"policy,omitempty"`
	// Clusters is a copy of the policy's, so that failover outlives the policy.
	Clusters []PolicyCluster `json:"clusters"`
	// Replication is a copy of the policy's settings.
	Replication Replication `json:"replication"`
	// Next is the policy that is being prepared for.
	// +optional
	Next *PolicyChange `json:"next,omitempty"`
	// Leaving are the clusters that a change of policy has yet to release.
	// +optional
	Leaving []LeavingCluster `json:"leaving,omitempty"`
	// FormerClusters were in an earlier policy. The spec may go on naming them, unless as an action's target.
	// +optional
	FormerClusters []string `json:"formerClusters,omitempty"`
	// Live is the last promotion that went live.
	// +optional
	Live *Promotion `json:"live,omitempty"`
	// LastSync is the point that lastGroupSyncTime stands for. It is kept here since the primary's report may go with the primary.
	// +optional
	LastSync PointID `json:"lastSync,omitempty"`
	// LastSyncByHub is lastGroupSyncTime by the hub's clock: when the hub learnt of that sync, less the time that it took.
	// +optional
	LastSyncByHub *metav1.Time `json:"lastSyncByHub,omitempty"`
	// Placed means that the placement's decision has been seen to name the live cluster.
	// +optional
	Placed bool `json:"placed,omitempty"`
	// Starting means that the live primary has yet to start the application's objects.
	// +optional
	Starting bool `json:"starting,omitempty"`
	// CleanUpDue is when Lifeboat removes the old copy, while it leaves that to the user.
	// +optional
	CleanUpDue *metav1.Time `json:"cleanUpDue,omitempty"`
	// CleanUpExpired is the number of the last epoch in which that time has run out.
	// +optional
	CleanUpExpired int64 `json:"cleanUpExpired,omitempty"`
	// Pending is the promotion under way.
	// +optional
	Pending *PendingPromotion `json:"pending,omitempty"`
	// Run times the action under way.
	// +optional
	Run *ActionRun `json:"run,omitempty"`
	// HeldGeneration is a generation of the spec that disagreed with what the
	// clusters reported. Nothing is ordered until the spec changes.
	// +optional
	HeldGeneration int64 `json:"heldGeneration,omitempty"`
	// InheritedGeneration is a generation of the spec whose action pointed away from
	// the running application when protection began. That action is not carried out.
	// +optional
	InheritedGeneration int64 `json:"inheritedGeneration,omitempty"`
	// UsedRecoveryPoint is a spec.recoveryPoint that has served its failover, so
	// that a later one does not roll back to it by oversight.
	// +optional
	UsedRecoveryPoint PointID `json:"usedRecoveryPoint,omitempty"`
	// ConfirmedDepartures are the PersistentVolumes that the live primary may
	// stop protecting.
	// +optional
	ConfirmedDepartures []types.UID `json:"confirmedDepartures,omitempty"`
	// +optional
	Teardown Teardown `json:"teardown,omitempty"`
}

// Epoch is the newest epoch that the hub has issued.
func (p *Protection) Epoch() Epoch {
	switch {
	case p.Pending != nil:
		return p.Pending.Epoch
	case p.Live != nil:
		return p.Live.Epoch
	default:
		return Epoch{}
	}
}
