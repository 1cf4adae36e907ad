package drcluster

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func (p *plan) clean() conditions.Condition {
	switch {
	case p.ledger.Empty():
		return conditions.True(reasonClean, "No NetworkFence is left for the cluster")
	case len(p.ledger.Blocked) == 0:
		return conditions.False(reasonCleaning, "%s", awaitRemoval(&p.ledger.Operations[0]))
	case p.cluster.DeletionTimestamp != nil:
		return conditions.False(reasonDeletionHeld, "Deleting a DRCluster lifts no fence: set spec.clusterFence to Unfenced, "+
			"or to ManuallyUnfenced to leave the storage as it is")
	}
	return conditions.False(reasonFenced, "The storage may be blocking %s", some(p.ledger.Blocked))
}

func phase(spec dr.DRClusterSpec, validated, fenced conditions.Condition) dr.ClusterPhase {
	switch {
	case fenced.IsTrue():
		return dr.ClusterFenced
	case fenced.Status == metav1.ConditionUnknown && (spec.ClusterFence == dr.Fenced || spec.ClusterFence == ""):
		return dr.ClusterFencing
	case fenced.Status == metav1.ConditionUnknown:
		return dr.ClusterUnfencing
	case spec.Lost:
		return dr.ClusterLost
	case !validated.IsTrue():
		return dr.ClusterStarting
	case spec.ClusterFence != "":
		return dr.ClusterUnfenced
	}
	return dr.ClusterAvailable
}

// events lists the Events to record. A False condition is a warning.
func (p *plan) events() (events []conditions.Condition) {
	before := conditions.Of(p.cluster.Status.Conditions, dr.ConditionFenced)
	if before != p.fenced && (before.Reason != "" || p.fenced.Reason != reasonClean) {
		event := conditions.True(p.fenced.Reason, "%s", p.fenced.Message)
		switch p.fenced.Reason {
		case reasonFenceError, reasonUnfenceError, reasonUnfenceHeld, reasonFenceKept:
			event.Status = metav1.ConditionFalse
		}
		events = append(events, event)
	}
	lifted := before.Reason != "" && before.Status != metav1.ConditionFalse && p.fenced.Status == metav1.ConditionFalse
	if lifted && len(p.oldCopies) > 0 {
		events = append(events, conditions.False(reasonUnfenceHeld,
			"The cluster is unfenced, and has not reported that it stopped its copy of %s: make sure that it can't write", some(p.oldCopies)))
	}
	if clean := p.clean(); clean.Reason == reasonDeletionHeld && clean != conditions.Of(p.cluster.Status.Conditions, dr.ConditionClean) {
		events = append(events, clean)
	}
	return events
}

const reasonInvalidCIDR = "InvalidCIDR"

func validate(f *fleet.Fleet, observed facts) conditions.Condition {
	cluster := observed.cluster
	if known := f.CheckCluster(cluster.Name); !known.IsTrue() {
		return known
	}
	if problem := observed.checkCIDRs(); !problem.IsZero() {
		return problem
	}
	// The message names the bucket, so an earlier success with another does not count.
	valid := conditions.True(fleet.ReasonSucceeded, "The cluster is usable with BackupBucket %s", cluster.Spec.S3ProfileName)
	accepted := conditions.Of(cluster.Status.Conditions, dr.ConditionValidated) == valid
	if bucket := f.CheckBucket(cluster.Spec.S3ProfileName, accepted); !bucket.IsTrue() {
		return bucket
	}
	return valid
}
