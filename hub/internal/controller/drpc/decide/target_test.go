package decide

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestPeerReadyCoversWhatTheTargetNeeds(t *testing.T) {
	live := &dr.Promotion{Epoch: dr.Epoch{Number: 2, ID: "ab"}, Cluster: "east"}
	reporting := func(step dr.Step) Cluster {
		group := &dr.VolumeReplicationGroup{}
		group.Spec.Order = dr.Order{Lineage: "11", Live: live, Epoch: live.Epoch, Step: step}
		group.Status.Outcome = dr.Outcome{Epoch: live.Epoch, Step: step, Result: dr.Done}
		group.Status.LastGroupSync = &dr.Point{ID: dr.NewPointID(live.Epoch, 1)}
		group.Status.ProtectedPVCs = []dr.ProtectedPVC{{Name: "data", Method: dr.MethodStorage, LastSyncTime: &metav1.Time{}}}
		return Cluster{Ready: true, Report: group}
	}
	says := func(cluster, conditionType string, reason dr.Reason) func(*situation) {
		return func(s *situation) {
			conditions.False(reason, "").Set(&s.Clusters[cluster].Report.Status.Conditions, conditionType, 0)
		}
	}
	badRanges := func(interval dr.Interval) func(*situation) {
		return func(s *situation) {
			east := s.Clusters["east"]
			east.CIDRProblem = "a node is missed"
			s.Clusters["east"], s.ledger.Replication.SchedulingInterval = east, interval
		}
	}
	pointHas := func(pvc string, failing bool) func(*situation) {
		return func(s *situation) {
			s.Clusters["west"].Report.Status.PointPVCs = []string{pvc}
			primary := &s.Clusters["east"].Report.Status
			primary.ProtectedPVCs[0].Namespace = "shop"
			for _, conditionType := range []string{dr.ConditionDataProtected, dr.ConditionClusterDataProtected} {
				conditions.True(dr.ReasonReady, "").Set(&primary.Conditions, conditionType, 0)
			}
			if failing {
				says("east", dr.ConditionDataProtected, dr.ReasonHookFailed)(s)
			}
		}
	}
	for name, test := range map[string]struct {
		change func(*situation)
		want   dr.Reason
	}{
		"all is well":                    {func(*situation) {}, ""},
		"the standby lacks something":    {says("west", dr.ConditionClusterDataReady, dr.ReasonTargetNotReady), dr.ReasonTargetNotReady},
		"the mirror is broken":           {says("east", dr.ConditionDataProtected, dr.ReasonStorageFailed), dr.ReasonStorageFailed},
		"the mirror has stalled":         {says("east", dr.ConditionDataProtected, dr.ReasonSyncOverdue), dr.ReasonSyncOverdue},
		"a fault of the primary's own":   {says("east", dr.ConditionDataProtected, dr.ReasonHookFailed), ""},
		"a new mirror has yet to sync":   {func(s *situation) { s.Clusters["east"].Report.Status.ProtectedPVCs[0].LastSyncTime = nil }, dr.ReasonWaitingForSync},
		"no point has a new PVC":         {pointHas("shop/older", true), dr.ReasonWaitingForSync},
		"the standby has yet to see it":  {pointHas("shop/older", false), ""},
		"an earlier point has every PVC": {pointHas("shop/data", true), ""},
		"a fence would miss a node":      {badRanges(""), dr.ReasonCIDRMismatch},
		"but this policy needs no fence": {badRanges("5m"), ""},
	} {
		s := &situation{
			Facts:  Facts{DRPC: &dr.DRPlacementControl{}, Clusters: map[string]Cluster{"east": reporting(dr.StepServe), "west": reporting(dr.StepStandby)}},
			ledger: &dr.Protection{Lineage: "11", Live: live, Clusters: []dr.PolicyCluster{{Name: "east"}, {Name: "west"}}},
		}
		test.change(s)
		NewWithT(t).Expect(s.peerProblem("west").Reason).To(BeEquivalentTo(test.want), name)
	}
}
