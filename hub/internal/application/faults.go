package application

import (
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// refusals are the reasons which say that a cluster does not allow, or does not have, what the application needs.
var refusals = []dr.Reason{
	dr.ReasonMoverCannotStart, dr.ReasonMoverLacksPermission, dr.ReasonSnapshotFailed, dr.ReasonVolumeFull,
	dr.ReasonUnsupportedPVC, dr.ReasonOrderRefused, dr.ReasonAgentError, dr.ReasonNoPeerClass, controller.ReasonReconcileFailed,
}

// failures are the other reasons with which a site says that its work fails.
var failures = []dr.Reason{
	dr.ReasonMoverKilled, dr.ReasonMoverFailed, dr.ReasonDataDamaged, dr.ReasonStoreFailed, dr.ReasonStorageFailed, dr.ReasonHookFailed,
	dr.ReasonObjectsFailed, dr.ReasonPVCConflict, dr.ReasonTooManyPVCs, dr.ReasonNoPVCs, dr.ReasonNewerFormat, dr.ReasonSyncOverdue,
}

// IsFault reports whether a condition's reason means that something went wrong, and not just that work is under way.
func IsFault(reason dr.Reason) bool {
	return slices.Contains(refusals, reason) || slices.Contains(failures, reason)
}

// Refused reports whether a site refuses something. A nil wait is no refusal.
func (w *Wait) Refused() bool { return w != nil && slices.Contains(refusals, w.Reason) }

// Fault reports whether the wait is for something that went wrong on a site, and not just for work to finish.
func (w *Wait) Fault() bool { return w != nil && IsFault(w.Reason) }
