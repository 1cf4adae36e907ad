package application

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// Wait is the first unmet condition of an application, as the CLI prints it in JSON and YAML.
type Wait struct {
	Reason  dr.Reason `json:"reason"`
	Message string    `json:"message"`
	// OnPerson means that nothing happens until a person acts.
	OnPerson bool `json:"onPerson,omitempty"`
}

// TrafficFaultTimeout is how long a fault may keep traffic from following a move before that is reported. A webhook's next try may succeed.
const TrafficFaultTimeout = time.Minute

// reasonNotAcknowledged means that the hub manager has yet to see the spec.
const reasonNotAcknowledged dr.Reason = "NotAcknowledged"

// WaitOf says what an application waits for, or nil. Failing workloads come before a wait that is no fault, such
// as that for the old primary after a failover.
func WaitOf(drpc *dr.DRPlacementControl) *Wait {
	wait, workloads := ProtectionWait(drpc), WorkloadsWait(drpc)
	if wait == nil || workloads.Fault() && !wait.Fault() && !wait.OnPerson {
		return cmp.Or(workloads, unmet(drpc, dr.ConditionTrafficPublished))
	}
	return wait
}

// WorkloadsWait says why the application does not run on its live primary, or is nil.
func WorkloadsWait(drpc *dr.DRPlacementControl) *Wait { return unmet(drpc, dr.ConditionWorkloadsReady) }

// TrafficWait says why traffic does not go to a cluster yet. It is nil if it does, or if the application has no spec.traffic.
func TrafficWait(drpc *dr.DRPlacementControl, cluster string) *Wait {
	route := drpc.Status.Traffic
	if drpc.Spec.Traffic == nil || route != nil && route.Cluster == cluster && meta.IsStatusConditionTrue(drpc.Status.Conditions, dr.ConditionTrafficPublished) {
		return nil
	}
	return cmp.Or(unmet(drpc, dr.ConditionTrafficPublished), &Wait{Reason: reasonNotAcknowledged, Message: "the hub manager has yet to point traffic at " + cluster})
}

// ProtectionWait says what an application waits for to be placed and protected, or nil.
func ProtectionWait(drpc *dr.DRPlacementControl) *Wait {
	status := &drpc.Status
	if failed := unmet(drpc, controller.ConditionReconciled); failed != nil {
		return failed
	}
	if status.ObservedGeneration != drpc.Generation {
		return &Wait{Reason: reasonNotAcknowledged, Message: "the hub manager has not seen the latest edit yet"}
	}
	peer, protection := unmet(drpc, dr.ConditionPeerReady), unmet(drpc, dr.ConditionProtected)
	// A standby that waits for a point is only the effect of a primary that has yet to make one, or can't.
	if protection != nil && peer.is(dr.ReasonWaitingForSync) {
		peer = nil
	}
	wait := cmp.Or(unmet(drpc, dr.ConditionAvailable), peer, protection, unmet(drpc, dr.ConditionPolicyInForce))
	if wait != nil {
		wait.OnPerson = status.Progression == dr.ProgressionPaused || status.CleanUpBlocked() || wait.Reason == dr.ReasonWaitingForFencing
	}
	return wait
}

func unmet(drpc *dr.DRPlacementControl, conditionType string) *Wait {
	return unmetIn(drpc.Status.Conditions, conditionType)
}

func unmetIn(list []metav1.Condition, conditionType string) *Wait {
	condition := meta.FindStatusCondition(list, conditionType)
	if condition == nil || condition.Status == metav1.ConditionTrue {
		return nil
	}
	return &Wait{Reason: dr.Reason(condition.Reason), Message: condition.Message}
}

// refusals are the reasons which say that a cluster does not allow, or does not have, what the application needs.
var refusals = []dr.Reason{
	dr.ReasonMoverCannotStart, dr.ReasonMoverLacksPermission, dr.ReasonSnapshotFailed, dr.ReasonVolumeFull, dr.ReasonScratchFull,
	dr.ReasonUnsupportedPVC, dr.ReasonOrderRefused, dr.ReasonAgentError, dr.ReasonNoPeerClass, controller.ReasonReconcileFailed,
	dr.ReasonNotCrashConsistent, dr.ReasonNotGrouped, dr.ReasonOwnersChanged, dr.ReasonDataNotCaptured, dr.ReasonTargetNotReady, dr.ReasonNotGranted, dr.ReasonCIDRMismatch,
	dr.ReasonPolicyRefused, dr.ReasonPVCsUnused,
}

// failures are the other reasons with which a site says that its work, or the application, fails.
var failures = []dr.Reason{
	dr.ReasonMoverKilled, dr.ReasonMoverFailed, dr.ReasonDataDamaged, dr.ReasonStoreFailed, dr.ReasonStorageFailed, dr.ReasonHookFailed,
	dr.ReasonObjectsFailed, dr.ReasonPVCConflict, dr.ReasonTooManyPVCs, dr.ReasonNoPVCs, dr.ReasonNewerFormat, dr.ReasonSyncOverdue,
	dr.ReasonCrashLoopBackOff, dr.ReasonImagePullBackOff, dr.ReasonCreateContainerError, dr.ReasonUnschedulable, dr.ReasonFailedCreate,
	dr.ReasonPodNotReady, dr.ReasonWorkloadsGone, dr.ReasonRecipeInvalid,
	dr.ReasonTrafficInvalid, dr.ReasonTrafficNotAllowed, dr.ReasonHostnameTaken, dr.ReasonNoExternalDNS, dr.ReasonWebhookFailed,
}

// IsFault reports whether a condition's reason means that something went wrong, and not just that work is under way.
func IsFault(reason dr.Reason) bool {
	return slices.Contains(refusals, reason) || slices.Contains(failures, reason)
}

// Refused reports whether a site refuses something. A nil wait is no refusal.
func (w *Wait) Refused() bool { return w.is(refusals...) }

// Fault reports whether the wait is for something that went wrong on a site, and not just for work to finish.
func (w *Wait) Fault() bool { return w != nil && IsFault(w.Reason) }

func (w *Wait) text() string {
	if w == nil {
		return "see kubectl lifeboat describe"
	}
	return w.Message
}

func (w *Wait) is(reasons ...dr.Reason) bool { return w != nil && slices.Contains(reasons, w.Reason) }
