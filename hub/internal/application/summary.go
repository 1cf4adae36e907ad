// Package application is what an operator may see and ask of an application. It says where it runs, whether it can fail over
// and what that would lose, and it turns a request such as "fail over" into an edit of the spec. Asking twice never moves an
// application twice.
package application

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Summary interprets an application's status for a person. Its messages may quote text that users wrote.
type Summary struct {
	// Stale means that the hub manager is not running, so that all else is what it last knew.
	Stale bool `json:"stale,omitempty"`
	// Outage is nil unless the primary is out of reach, or every standby is.
	Outage *Outage `json:"outage,omitempty"`
	// Cluster is the live primary, if there is one yet.
	Cluster string `json:"cluster,omitempty"`
	// MovingTo is the target of an action that is not yet live.
	MovingTo string   `json:"movingTo,omitempty"`
	Failover Failover `json:"failover"`
	Loss     Loss     `json:"loss"`
	// Workloads is nil until the hub has said whether the application runs.
	Workloads *Workloads `json:"workloads,omitempty"`
	// WaitingFor is nil for an application that is settled and protected, and runs.
	WaitingFor *Wait `json:"waitingFor,omitempty"`
}

// Workloads repeats the condition WorkloadsReady.
type Workloads struct {
	Ready   bool      `json:"ready"`
	Reason  dr.Reason `json:"reason"`
	Message string    `json:"message"`
}

// Loss is what a failover would lose.
type Loss struct {
	// Nothing is true if the clusters share their storage.
	Nothing bool `json:"nothing,omitempty"`
	// After is the moment after which writes are lost. It is nil if no point is known.
	After *metav1.Time `json:"after,omitempty"`
	// Age is the time since then. Less is lost if the primary has stopped writing.
	Age metav1.Duration `json:"age,omitzero"`
	// Late means that the age is more than the policy allows.
	Late bool `json:"late,omitempty"`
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
		loss := lossSince(drpc.Status.LastGroupSyncTime, now)
		loss.Late = drpc.Status.Late(now)
		return loss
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

// Of summarizes an application. Sites may be nil, as for a user who can't read clusters.
func Of(drpc *dr.DRPlacementControl, sites Sites, now time.Time) Summary {
	o := Summary{Failover: FailoverTo(drpc, sites, ""), Loss: LossAt(drpc, "", now), WaitingFor: WaitOf(drpc)}
	if running := conditions.Of(drpc.Status.Conditions, dr.ConditionWorkloadsReady); !running.IsZero() {
		o.Workloads = &Workloads{running.IsTrue(), dr.Reason(running.Reason), running.Message}
	}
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
	o.Outage = outageOf(drpc, sites.Including(drpc), o, now)
	return o
}

// Under returns the summary as it holds with that hub manager. No failover starts while it is stopped.
func (o Summary) Under(manager Manager) Summary {
	if o.Stale = manager.Stopped; o.Stale && o.Failover.Ready() {
		o.Failover.Possible, o.Failover.Why = Maybe, "the hub manager is not running"
	}
	return o
}

// Standbys names the application's clusters other than its live primary.
func Standbys(drpc *dr.DRPlacementControl) []string {
	ledger := drpc.Status.Protection
	if ledger == nil || ledger.Live == nil {
		return nil
	}
	return slices.DeleteFunc(dr.ClusterNames(ledger.Clusters), func(name string) bool { return name == ledger.Live.Cluster })
}
