// Package decide is the DRPlacementControl's decision function. It does no I/O:
// Decide maps what was observed to the next status, orders and placement.
package decide

import (
	"time"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// Facts is everything that a decision may depend on.
type Facts struct {
	DRPC *dr.DRPlacementControl
	// Admin means that it is in an admin namespace.
	Admin bool
	// Policy is the one that the spec names. It is nil unless that exists and is validated, and PolicyProblem then says why.
	Policy        *dr.DRPolicy
	PolicyProblem conditions.Condition
	// Namespace is the application's, if a GitOps tool deploys it to another than the DRPlacementControl's.
	Namespace string
	// Refusal is a problem with something that the spec refers to, such as a missing DRPolicy.
	Refusal conditions.Condition
	// OutOfReach says that the object's namespace may not reach the application's. An application that is protected already
	// goes on replicating, but no edit of the spec reaches its clusters.
	OutOfReach conditions.Condition
	Placement  Placement
	Clusters   map[string]Cluster
	Damage     Damage
	Requesters Requesters
	Now        time.Time
	// RandomID names a new lineage or epoch, should one be needed.
	RandomID string
}

// Placement is the state of the application's Placement or PlacementRule.
type Placement struct {
	// Usable means that it exists, was handed over and is ours.
	Usable bool
	// Decided lists the clusters that its decision names.
	Decided []string
	// Fitting lists the clusters that meet its constraints.
	Fitting []string
	// Unschedulable says why its constraints can't be evaluated.
	Unschedulable string
}

func (p Placement) names(cluster string) bool {
	return len(p.Decided) == 1 && p.Decided[0] == cluster
}

// Cluster is what the hub knows of one cluster. Any of it may be out of date.
type Cluster struct {
	// Ready means that the agent's heartbeat is fresh.
	Ready bool
	// Silence is set once the hub has given up waiting for that heartbeat.
	Silence *dr.Silence
	// LinkFault is why orders don't reach the cluster, whose agent may be alive all the same.
	LinkFault string
	Lost      bool
	// Fenced means that it is known to be cut off from shared storage, and Fencing that it may be.
	Fenced, Fencing bool
	// CIDRProblem is why fencing its ranges would not cut off its nodes, and only those.
	CIDRProblem string
	// Sent is the order in the cluster's ManifestWork.
	Sent *dr.VolumeReplicationGroupSpec
	// WorkGeneration is the generation of that ManifestWork. A new order may replace only this one.
	WorkGeneration int64
	// Refused is the cluster's reason for not applying that order.
	Refused string
	// Report is the cluster's group. If it is nil and Absent is false, nothing is known.
	Report *dr.VolumeReplicationGroup
	Absent bool
	// Watched means that the cluster has a view of the group.
	Watched bool
	// ViewFailure is why the group could not be read.
	ViewFailure string
}

func (c Cluster) answered() bool { return c.Absent || c.Report != nil }

// foreign reports whether the cluster holds a group that is not of this lineage.
func (c Cluster) foreign(lineage string) bool {
	return c.Report != nil && (lineage == "" || c.Report.Spec.Order.Lineage != lineage)
}

// current returns the cluster's report if the agent wrote it for the order that
// the group now carries.
func (c Cluster) current(lineage string) *dr.VolumeReplicationGroup {
	report := c.Report
	if report == nil || c.foreign(lineage) || report.Status.ObservedGeneration != report.Generation {
		return nil
	}
	if order, outcome := report.Spec.Order, report.Status.Outcome; outcome.Epoch != order.Epoch || outcome.Step != order.Step {
		return nil
	}
	return report
}

// noWait is what a step returns when nothing holds it up. Any other condition says what it
// waits for, and is Stalled if only a person can end the wait.
var noWait conditions.Condition
