package volume

import (
	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// mirrorState is what a VolumeReplication's status proves.
type mirrorState int

const (
	// mirrorUnknown covers a status that is absent or of an old generation.
	mirrorUnknown mirrorState = iota
	mirrorPromoted
	mirrorDemoted
	mirrorResyncing
	mirrorCaughtUp
	mirrorFailed
)

func stateOf(replication *replicationv1.VolumeReplication) mirrorState {
	if replication == nil || replication.Status.ObservedGeneration != replication.Generation {
		return mirrorUnknown
	}
	is := func(conditionType string, status metav1.ConditionStatus) bool {
		condition := meta.FindStatusCondition(replication.Status.Conditions, conditionType)
		return condition != nil && condition.ObservedGeneration == replication.Generation && condition.Status == status
	}
	healthy := is(replicationv1.ConditionDegraded, metav1.ConditionFalse) && is(replicationv1.ConditionResyncing, metav1.ConditionFalse)
	role, state := replication.Spec.ReplicationState, replication.Status.State
	switch {
	case is(replicationv1.ConditionCompleted, metav1.ConditionFalse):
		return mirrorFailed
	case !is(replicationv1.ConditionCompleted, metav1.ConditionTrue):
		return mirrorUnknown
	case is(replicationv1.ConditionResyncing, metav1.ConditionTrue):
		return mirrorResyncing
	case role == replicationv1.Primary && state == replicationv1.PrimaryState && healthy:
		return mirrorPromoted
	case role == replicationv1.Secondary && state == replicationv1.SecondaryState && healthy:
		return mirrorCaughtUp
	case role == replicationv1.Secondary && state == replicationv1.SecondaryState:
		return mirrorDemoted
	default:
		return mirrorUnknown
	}
}

// Sync is a mirror's last completed sync.
type Sync struct {
	Time     metav1.Time
	Duration *metav1.Duration
	Bytes    *int64
}

// LastSync is nil until the promoted volume has reached its peer whole.
func (v *Volume) LastSync() *Sync {
	if stateOf(v.Replication) != mirrorPromoted || v.Replication.Status.LastSyncTime == nil {
		return nil
	}
	status := v.Replication.Status
	return &Sync{Time: *status.LastSyncTime, Duration: status.LastSyncDuration, Bytes: status.LastSyncBytes}
}

func (v *Volume) mirrorIs(role replicationv1.ReplicationState) bool {
	return v.Replication != nil && v.Replication.Spec.ReplicationState == role
}
