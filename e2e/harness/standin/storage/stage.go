package storage

import (
	"cmp"
	"slices"

	replicationv1 "github.com/csi-addons/kubernetes-csi-addons/api/replication.storage/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/e2e/harness/standin/disk"
)

// stage is one of the combinations of conditions that csi-addons reports for Ceph RBD.
type stage struct {
	state                          replicationv1.State
	message                        string
	completed, degraded, resyncing verdict
}

type verdict struct {
	status metav1.ConditionStatus
	reason string
}

var (
	isDemoted    = verdict{metav1.ConditionTrue, replicationv1.Demoted}
	isHealthy    = verdict{metav1.ConditionFalse, replicationv1.Healthy}
	isDegraded   = verdict{metav1.ConditionTrue, replicationv1.VolumeDegraded}
	isError      = verdict{metav1.ConditionTrue, replicationv1.Error}
	noResync     = verdict{metav1.ConditionFalse, replicationv1.NotResyncing}
	failedResync = verdict{metav1.ConditionFalse, replicationv1.FailedToResync}

	promoted = stage{
		replicationv1.PrimaryState, "volume is primary",
		verdict{metav1.ConditionTrue, replicationv1.Promoted}, isHealthy, noResync,
	}
	demoted    = stage{replicationv1.SecondaryState, "volume is secondary and not yet safe", isDemoted, isDegraded, noResync}
	discarding = stage{replicationv1.SecondaryState, "volume is being made anew", failedResync, isError, failedResync}
	absent     = stage{
		replicationv1.SecondaryState, "volume is not found",
		verdict{metav1.ConditionFalse, replicationv1.FailedToDemote}, isError, noResync,
	}
	unsynced  = stage{replicationv1.SecondaryState, "volume follows no primary", failedResync, isError, failedResync}
	caughtUp  = stage{replicationv1.SecondaryState, "both sides are secondary and alike", isDemoted, isHealthy, noResync}
	following = stage{
		replicationv1.SecondaryState, "volume is secondary and degraded",
		isDemoted, isDegraded, verdict{metav1.ConditionTrue, replicationv1.ResyncTriggered},
	}
)

func stageOf(vr *replicationv1.VolumeReplication, view disk.View) stage {
	mayDiscard := vr.Spec.AutoResync || vr.Spec.ReplicationState == replicationv1.Resync
	switch {
	case view.Own.Role == disk.Primary:
		return promoted
	case vr.Status.State != replicationv1.SecondaryState:
		return demoted
	case caughtUp.reported(vr):
		return caughtUp // csi-addons asks no more until the spec changes.
	case mayDiscard && view.CanResync():
		return discarding
	case discarding.reported(vr):
		return absent
	case absent.reported(vr):
		return unsynced
	case view.CaughtUp():
		return caughtUp
	case view.Following() || (!view.Peer.Exists && following.reported(vr)):
		return following
	}
	return unsynced
}

func (s stage) reported(vr *replicationv1.VolumeReplication) bool {
	return vr.Status.ObservedGeneration == vr.Generation && vr.Status.Message == s.message
}

func failure(vr *replicationv1.VolumeReplication, cause error) stage {
	reason := replicationv1.FailedToDemote
	if vr.Spec.ReplicationState == replicationv1.Primary {
		reason = replicationv1.FailedToPromote
	}
	return stage{cmp.Or(vr.Status.State, replicationv1.UnknownState), cause.Error(), verdict{metav1.ConditionFalse, reason}, isError, noResync}
}

// status is vr's status at this stage. Only a primary learns of a sync, and its time stays until both sides are secondary.
func (s stage) status(vr *replicationv1.VolumeReplication, last disk.Sync) replicationv1.VolumeReplicationStatus {
	status := vr.Status
	status.State, status.Message, status.ObservedGeneration, status.Conditions = s.state, s.message, vr.Generation, slices.Clone(status.Conditions)
	set := func(condition string, v verdict) {
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: condition, Status: v.status, Reason: v.reason, Message: s.message, ObservedGeneration: vr.Generation,
		})
	}
	set(replicationv1.ConditionCompleted, s.completed)
	set(replicationv1.ConditionDegraded, s.degraded)
	set(replicationv1.ConditionResyncing, s.resyncing)
	if s == caughtUp {
		status.LastSyncTime = nil
	}
	if s == promoted && last.ID != "" {
		status.LastSyncTime = new(metav1.NewTime(last.Taken).Rfc3339Copy())
		status.LastSyncDuration = &metav1.Duration{Duration: last.Duration}
		status.LastSyncBytes = &last.Bytes
	}
	return status
}
