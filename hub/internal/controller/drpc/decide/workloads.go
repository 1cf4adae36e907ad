package decide

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// reportedWorkloads is what the live primary says of the live epoch, or nil.
func (s *situation) reportedWorkloads() *dr.Workloads {
	report := s.primaryReport()
	if report == nil || report.Status.Workloads == nil || report.Status.Workloads.Epoch != s.ledger.Live.Epoch {
		return nil
	}
	return report.Status.Workloads
}

// expectedWorkloads remembers how much of the application is deployed. It expects less than before only after bare pods have ended
// where they ran, when no PVC is left to mount, when a relocation moves what is left of it, or when a person says so. Otherwise the
// failover of a deleted application would be done before GitOps has deployed it.
func (s *situation) expectedWorkloads() dr.ExpectedWorkloads {
	expected, seen, pending := s.DRPC.Status.ExpectedWorkloads, s.reportedWorkloads(), s.ledger.Pending
	waived := strings.EqualFold(strings.TrimSpace(s.DRPC.Annotations[dr.NoWorkloadsAnnotation]), "true")
	switch {
	case seen == nil || seen.Presence == "" || pending != nil && pending.Undeployed:
		// A restored hub knows nothing of a dead primary's workloads, and most applications have some.
		if expected.Presence == "" && pending != nil && pending.Cause == dr.CauseFailover && !s.DRPC.Spec.ProtectsObjects() {
			expected.Presence = dr.PresenceUnmounted
		}
		return expected
	case waived, expected.Presence == "", seen.Presence.Covers(expected.Presence),
		(expected.BarePods || pending != nil && pending.Cause == dr.CauseRelocate) && expected.Epoch == seen.Epoch,
		seen.Presence == dr.PresenceUnmounted && len(s.primaryReport().Status.ProtectedPVCs) == 0:
		return dr.ExpectedWorkloads{Epoch: seen.Epoch, Presence: seen.Presence, BarePods: seen.BarePods}
	default:
		return expected
	}
}

// workloadsReady is the condition WorkloadsReady of an application that has a live primary and no pending promotion.
func (s *situation) workloadsReady(expected dr.ExpectedWorkloads) conditions.Condition {
	const waiver = "If it is not meant to have any, set the annotation " + dr.NoWorkloadsAnnotation + "=true on the DRPlacementControl"
	primary, seen := s.ledger.Live.Cluster, s.reportedWorkloads()
	switch {
	case !s.Clusters[primary].Ready || s.primaryReport() == nil:
		return s.noAnswer(primary)
	case meta.IsStatusConditionFalse(s.primaryReport().Status.Conditions, dr.ConditionClusterDataReady):
		return s.notInService(expected)
	case seen == nil:
		return conditions.False(dr.ReasonStarting, "waiting for %s to report on the workloads", primary)
	case !seen.Ready:
		return conditions.False(cmp.Or(seen.Reason, dr.ReasonStarting), "on %s: waiting for %s", primary, seen.Waiting)
	case seen.Presence == "":
		return conditions.True(dr.ReasonReady, "the application runs on %s", primary) // An agent of an earlier release says no more.
	case seen.Presence != expected.Presence && seen.Epoch == expected.Epoch:
		return conditions.False(dr.ReasonWorkloadsGone, "the application's workloads are gone from %s: deploy them again. %s", primary, waiver)
	case seen.Presence != expected.Presence && s.DRPC.Spec.ProtectsObjects():
		return conditions.False(dr.ReasonNotDeployed, "the objects that were restored on %s lack workloads that the application had: "+
			"check the operator that makes them, or deploy them again. %s", primary, waiver)
	case seen.Presence != expected.Presence:
		return conditions.False(dr.ReasonNotDeployed, "the application's workloads are not on %s yet: check the tool that deploys them. %s", primary, waiver)
	case seen.Presence == dr.PresenceNone && !s.DRPC.Spec.ProtectsObjects() && len(s.primaryReport().Status.ProtectedPVCs) == 0:
		return s.withoutVolumes()
	case seen.Reason == dr.ReasonNoWorkloads:
		return conditions.True(seen.Reason, "the application has no workloads to run on %s", primary)
	case seen.Reason == dr.ReasonScaledToZero:
		return conditions.True(seen.Reason, "the application's workloads on %s are scaled to zero", primary)
	default:
		return conditions.True(dr.ReasonReady, "the application runs on %s", primary)
	}
}

// withoutVolumes judges a GitOps application that has no workload and no bound PVC. Its PVCs may never be bound, if no pod uses them.
func (s *situation) withoutVolumes() conditions.Condition {
	primary := s.ledger.Live.Cluster
	switch data := s.unmetCondition(primary, s.primaryReport(), dr.ConditionDataProtected); dr.Reason(data.Reason) {
	case dr.ReasonPVCsUnused:
		return conditions.True(dr.ReasonNoWorkloads, "the application has no workloads to run on %s", primary)
	case dr.ReasonWaitingForSync:
		return conditions.False(dr.ReasonNotDeployed, "%s", data.Message)
	default:
		return conditions.False(dr.ReasonNotDeployed, "nothing of the application is on %s yet: check the tool that deploys it", primary)
	}
}

// notInService says why the live primary does not serve the application. Its agent does not judge the workloads meanwhile, so
// what it last said of them proves nothing.
func (s *situation) notInService(expected dr.ExpectedWorkloads) conditions.Condition {
	cause := s.unmetCondition(s.ledger.Live.Cluster, s.primaryReport(), dr.ConditionClusterDataReady)
	switch {
	case cause.Reason != string(dr.ReasonNamespaceNotFound) && cause.Reason != string(dr.ReasonPointsExist):
		return conditions.False(dr.ReasonStarting, "%s", cause.Message)
	case expected.Presence == "":
		return conditions.False(dr.ReasonNotDeployed, "%s", cause.Message)
	default:
		return conditions.False(dr.ReasonWorkloadsGone, "%s", cause.Message)
	}
}
