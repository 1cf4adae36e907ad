package application

import (
	"slices"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// refusals are the reasons with which a site says that it does not allow, or does not have, what the application needs.
var refusals = []dr.Reason{
	dr.ReasonMoverCannotStart, dr.ReasonMoverLacksPermission, dr.ReasonSnapshotFailed, dr.ReasonVolumeFull,
	dr.ReasonUnsupportedPVC, dr.ReasonOrderRefused, dr.ReasonAgentError,
}

// failures are the other reasons with which a site says that its work fails.
var failures = []dr.Reason{
	dr.ReasonMoverKilled, dr.ReasonMoverFailed, dr.ReasonDataDamaged, dr.ReasonStoreFailed, dr.ReasonStorageFailed, dr.ReasonHookFailed,
	dr.ReasonObjectsFailed, dr.ReasonPVCConflict, dr.ReasonTooManyPVCs, dr.ReasonNoPVCs, dr.ReasonNewerFormat,
}

// Refused reports whether a site refuses something. A nil wait is no refusal.
func (w *Wait) Refused() bool { return w != nil && slices.Contains(refusals, w.Reason) }

// Fault reports whether the wait is for something that went wrong on a site, and not just for work to finish.
func (w *Wait) Fault() bool { return w.Refused() || w != nil && slices.Contains(failures, w.Reason) }
