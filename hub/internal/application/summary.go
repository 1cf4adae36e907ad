// Package application is what an operator may see and ask of an application. It says where it runs, whether it can fail over
// and what that would lose, and it turns a request such as "fail over" into an edit of the spec. Asking twice never moves an
// application twice.
package application

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// Summary interprets an application's status for a person. Its messages may quote text that users wrote.
type Summary struct {
	// Cluster is the live primary, if there is one yet.
	Cluster string `json:"cluster,omitempty"`
	// MovingTo is the target of an action that is not yet live.
	MovingTo string   `json:"movingTo,omitempty"`
	Failover Failover `json:"failover"`
	Loss     Loss     `json:"loss"`
	// WaitingFor is nil for an application that is settled and protected.
	WaitingFor *Wait `json:"waitingFor,omitempty"`
}

// Loss is what a failover would lose.
type Loss struct {
	// Nothing is true if the clusters share their storage.
	Nothing bool `json:"nothing,omitempty"`
	// After is the moment after which writes are lost. It is nil if no point is known.
	After *metav1.Time `json:"after,omitempty"`
	// Age is the time since then. Less is lost if the primary has stopped writing.
	Age metav1.Duration `json:"age,omitzero"`
	// Successors means that everything written on later primaries is lost too, even if it was written before After.
	Successors bool `json:"successors,omitempty"`
}

// String is "nothing", "unknown" or a span such as "12s".
func (l Loss) String() string {
	switch {
	case l.Nothing:
		return "nothing"
	case l.After == nil:
		return "unknown"
	case l.Successors:
		return "all of later primaries"
	default:
		return duration.HumanDuration(l.Age.Duration)
	}
}

// LossAt is the loss of a failover to a point, or with none named to the newest.
func LossAt(drpc *dr.DRPlacementControl, id dr.PointID, now time.Time) Loss {
	ledger, point := drpc.Status.Protection, Listed(drpc, id)
	switch {
	case ledger == nil || ledger.Live == nil:
		return Loss{}
	case id == "" && ledger.Replication.Synchronous():
		return Loss{Nothing: true}
	case id == "":
		return lossSince(drpc.Status.LastGroupSyncTime, now)
	case point == nil:
		return Loss{}
	}
	// A former primary may capture a point after the failover away from it, so its time understates the loss.
	loss := lossSince(&point.CaptureTime, now)
	loss.Successors = point.Salvaged || id.Epoch() != ledger.Live.Epoch
	return loss
}

// Listed finds a recovery point in the status, or returns nil.
func Listed(drpc *dr.DRPlacementControl, id dr.PointID) *dr.Point {
	points := drpc.Status.RecoveryPoints
	if at := slices.IndexFunc(points, func(point dr.Point) bool { return point.ID == id }); at >= 0 {
		return &points[at]
	}
	return nil
}

func lossSince(captured *metav1.Time, now time.Time) Loss {
	if captured == nil {
		return Loss{}
	}
	return Loss{After: captured, Age: metav1.Duration{Duration: max(0, now.Sub(captured.Time)).Truncate(time.Second)}}
}

// Wait is the first unmet condition of an application, as the CLI prints it in JSON and YAML.
type Wait struct {
	Reason  dr.Reason `json:"reason"`
	Message string    `json:"message"`
	// OnPerson means that nothing happens until a person acts.
	OnPerson bool `json:"onPerson,omitempty"`
}

// reasonNotAcknowledged means that the hub manager has yet to see the spec.
const reasonNotAcknowledged dr.Reason = "NotAcknowledged"

// Of summarizes an application. Sites may be nil, as for a user who can't read clusters.
func Of(drpc *dr.DRPlacementControl, sites Sites, now time.Time) Summary {
	o := Summary{Failover: FailoverTo(drpc, sites, ""), Loss: LossAt(drpc, "", now), WaitingFor: WaitOf(drpc)}
	ledger := drpc.Status.Protection
	if ledger == nil {
		return o
	}
	if ledger.Live != nil {
		o.Cluster = ledger.Live.Cluster
	}
	if ledger.Pending != nil && ledger.Pending.Cluster != o.Cluster {
		o.MovingTo = ledger.Pending.Cluster
	}
	return o
}

// WaitOf says what an application waits for, or nil.
func WaitOf(drpc *dr.DRPlacementControl) *Wait {
	status := &drpc.Status
	if failed := unmet(drpc, controller.ConditionReconciled); failed != nil {
		return failed
	}
	if status.ObservedGeneration != drpc.Generation {
		return &Wait{Reason: reasonNotAcknowledged, Message: "the hub manager has not seen the latest edit yet"}
	}
	peer, protection := unmet(drpc, dr.ConditionPeerReady), unmet(drpc, dr.ConditionProtected)
	// A standby that waits for a point is only the effect of a primary that can't make one.
	if protection.Fault() && peer != nil && peer.Reason == dr.ReasonWaitingForSync {
		peer = nil
	}
	wait := cmp.Or(unmet(drpc, dr.ConditionAvailable), peer, protection)
	if wait != nil {
		wait.OnPerson = status.Progression == dr.ProgressionPaused || status.Progression == dr.ProgressionWaitOnUserToCleanUp ||
			wait.Reason == dr.ReasonWaitingForFencing
	}
	return wait
}

func unmet(drpc *dr.DRPlacementControl, conditionType string) *Wait {
	condition := meta.FindStatusCondition(drpc.Status.Conditions, conditionType)
	if condition == nil || condition.Status == metav1.ConditionTrue {
		return nil
	}
	return &Wait{Reason: dr.Reason(condition.Reason), Message: condition.Message}
}

// Standbys names the application's clusters other than its live primary.
func Standbys(drpc *dr.DRPlacementControl) []string {
	ledger := drpc.Status.Protection
	if ledger == nil || ledger.Live == nil {
		return nil
	}
	return slices.DeleteFunc(dr.ClusterNames(ledger.Clusters), func(name string) bool { return name == ledger.Live.Cluster })
}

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
