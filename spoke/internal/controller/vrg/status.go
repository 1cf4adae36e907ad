package vrg

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

// statusOf derives the whole report from one pass's findings.
func statusOf(group *dr.VolumeReplicationGroup, found findings) dr.VolumeReplicationGroupStatus {
	order, before := group.Spec.Order, group.Status.DeepCopy()
	status := dr.VolumeReplicationGroupStatus{
		ObservedGeneration: group.Generation,
		State:              stateOf(group, found),
		Outcome:            outcomeOf(order, found),
		Transfer:           found.transfer,
		Mirroring:          &dr.Mirroring{Classes: found.mirrorClasses, Resyncing: found.resyncing},
		Superseded:         cmp.Or(found.superseded, superseded(group)),
		OwedHooks:          before.OwedHooks,
		Conditions:         before.Conditions,
	}
	if order.Step != dr.StepStandby && order.Step != dr.StepPromote {
		status.LastGroupSync = cmp.Or(found.away, before.LastGroupSync)
	}
	if order.Step != dr.StepStandby && order.Step != dr.StepRelease {
		status.ProtectedPVCs = protectedPVCs(found)
	}
	if order.Step == dr.StepStandby {
		status.HeldPoint, status.RecoveryPoints = cmp.Or(found.held, before.HeldPoint), found.catalog
	}
	if order.Step == dr.StepServe {
		status.Workloads = before.Workloads
		for _, v := range found.departures {
			status.Departures = append(status.Departures, v.PV.UID)
		}
	}
	set := func(conditionType string, lack *lack) {
		condition := metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: string(dr.ReasonReady), ObservedGeneration: group.Generation}
		if lack != nil {
			condition.Status, condition.Reason, condition.Message = metav1.ConditionFalse, string(lack.reason), lack.message
		}
		if lack == nil && conditionType == dr.ConditionDataProtected {
			condition.Message = found.warning
		}
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	var idle *lack
	if order.Step != dr.StepServe && order.Step != dr.StepHold {
		idle = &lack{reason: dr.ReasonNotServing, message: "only the live primary replicates"}
	}
	set(dr.ConditionDataReady, found.lack)
	if order.Step == dr.StepStandby {
		set(dr.ConditionDataProtected, cmp.Or(found.lack, found.unreplicated))
	} else {
		set(dr.ConditionDataProtected, cmp.Or(idle, found.unreplicated, found.lack))
	}
	if idle == nil && found.superseded == nil && (found.lack == nil || found.lack.reason != dr.ReasonAgentError) {
		set(dr.ConditionClusterDataReady, found.unstarted)
	} else {
		set(dr.ConditionClusterDataReady, found.lack)
	}
	set(dr.ConditionClusterDataProtected, cmp.Or(idle, found.unrecorded, found.lack))
	return status
}

// newsworthy leaves a mirror's sync for the report of its point, so that the two cost one write.
func newsworthy(before, after dr.VolumeReplicationGroupStatus, committing bool) bool {
	if committing {
		before.ProtectedPVCs, after.ProtectedPVCs = withoutSyncTimes(before.ProtectedPVCs), withoutSyncTimes(after.ProtectedPVCs)
	}
	return !equality.Semantic.DeepEqual(before, after)
}

func withoutSyncTimes(pvcs []dr.ProtectedPVC) []dr.ProtectedPVC {
	pvcs = slices.Clone(pvcs)
	for i := range pvcs {
		pvcs[i].LastSyncTime = nil
	}
	return pvcs
}

func stateOf(group *dr.VolumeReplicationGroup, found findings) dr.State {
	switch step := group.Spec.Order.Step; {
	case (step == dr.StepServe || step == dr.StepHold) && found.superseded == nil:
		return dr.PrimaryState
	case found.lack != nil:
		return dr.UnknownState
	case group.Spec.ReplicationState == dr.Primary:
		return dr.PrimaryState
	default:
		return dr.SecondaryState
	}
}

func outcomeOf(order dr.Order, found findings) dr.Outcome {
	outcome := dr.Outcome{Epoch: order.Epoch, Step: order.Step, Result: dr.Done, Point: found.point}
	if lack := found.lack; lack != nil {
		outcome.Result, outcome.Reason, outcome.Message = dr.Working, lack.reason, lack.message
		if lack.blocked {
			outcome.Result = dr.Blocked
		}
	}
	return outcome
}

func protectedPVCs(found findings) []dr.ProtectedPVC {
	var pvcs []dr.ProtectedPVC
	for _, v := range found.members[:min(len(found.members), dr.MaxPVCs)] {
		pvc := dr.ProtectedPVC{Name: v.Name, Namespace: v.Namespace, StorageClassName: v.PV.Spec.StorageClassName, Method: v.Annotations.Method}
		if sync := v.LastSync(); sync != nil {
			pvc.LastSyncTime = &sync.Time
		}
		pvcs = append(pvcs, pvc)
	}
	return pvcs
}
