package application

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

func TestSummary(t *testing.T) {
	now := time.Now()
	type status = dr.DRPlacementControlStatus
	lacks := func(condition string, reason dr.Reason) func(*status) {
		return func(s *status) {
			meta.SetStatusCondition(&s.Conditions, metav1.Condition{Type: condition, Status: metav1.ConditionFalse, Reason: string(reason)})
		}
	}
	shared := func(s *status) { s.Protection.Replication.SchedulingInterval = "" }
	eastDead, silence := Sites{"east": {Silent: true}, "west": {Heard: true}}, dr.ReasonWaitingForCluster
	for name, c := range map[string]struct {
		change   func(*status)
		sites    Sites
		possible Answer
		loss     string
		wait     dr.Reason
	}{
		"settled":                    {func(*status) {}, nil, Yes, "12s", ""},
		"new":                        {func(s *status) { *s = status{ObservedGeneration: -1} }, nil, No, "unknown", reasonNotAcknowledged},
		"primary dead":               {lacks(dr.ConditionProtected, silence), eastDead, Yes, "12s", silence},
		"primary dead, peer unknown": {lacks(dr.ConditionPeerReady, silence), eastDead, Maybe, "12s", silence},
		"data is not captured":       {lacks(dr.ConditionProtected, dr.ReasonDataNotCaptured), nil, No, "12s", dr.ReasonDataNotCaptured},
		"points are not consistent":  {lacks(dr.ConditionProtected, dr.ReasonNotCrashConsistent), nil, Maybe, "12s", dr.ReasonNotCrashConsistent},
		"the target lacks a CRD":     {lacks(dr.ConditionPeerReady, dr.ReasonTargetNotReady), nil, Maybe, "12s", dr.ReasonTargetNotReady},
		"a gap outlives its primary": {func(s *status) {
			lacks(dr.ConditionProtected, silence)(s)
			s.ResourceConditions.Conditions = []metav1.Condition{{Type: dr.ConditionDataProtected, Reason: string(dr.ReasonDataNotCaptured)}}
		}, eastDead, No, "12s", silence},
		"primary dead, data late":   {lacks(dr.ConditionProtected, dr.ReasonSyncOverdue), eastDead, Yes, "12s", dr.ReasonSyncOverdue},
		"the ready standby is away": {func(s *status) { s.ReadyStandbys = []string{"north"} }, Sites{"north": {Silent: true}}, Maybe, "12s", ""},
		"pods crash after a failover": {func(s *status) {
			lacks(dr.ConditionPeerReady, silence)(s)
			lacks(dr.ConditionWorkloadsReady, dr.ReasonCrashLoopBackOff)(s)
		}, nil, Maybe, "12s", dr.ReasonCrashLoopBackOff},
		"shared, and the peer is not ready": {func(s *status) {
			shared(s)
			lacks(dr.ConditionPeerReady, dr.ReasonWaitingForSync)(s)
		}, Sites{"east": {Fenced: true}}, Maybe, "nothing", dr.ReasonWaitingForSync},
		"someone is silent":      {lacks(dr.ConditionPeerReady, silence), nil, Maybe, "12s", silence},
		"standby dead":           {lacks(dr.ConditionPeerReady, silence), Sites{"west": {Silent: true}}, No, "12s", silence},
		"standby gets no orders": {func(*status) {}, Sites{"west": {Heard: true, LinkFault: "dead"}}, No, "12s", ""},
		"as a tenant sees that":  {lacks(dr.ConditionPeerReady, dr.ReasonWaitingForLink), nil, No, "12s", dr.ReasonWaitingForLink},
		"primary gets no orders": {func(*status) {}, Sites{"east": {Heard: true, LinkFault: "dead"}}, Yes, "12s", ""},
		"mirror resyncs":         {lacks(dr.ConditionPeerReady, dr.ReasonVolumeNotWhole), eastDead, No, "12s", dr.ReasonVolumeNotWhole},
		"peer lacks the class":   {lacks(dr.ConditionPeerReady, dr.ReasonNoPeerClass), eastDead, No, "12s", dr.ReasonNoPeerClass},
		"the hub keeps failing":  {lacks(controller.ConditionReconciled, controller.ReasonReconcileFailed), nil, Yes, "12s", controller.ReasonReconcileFailed},
		"no point":               {func(s *status) { s.Conditions, s.LastGroupSyncTime = nil, nil }, nil, No, "unknown", ""},
		"shared storage":         {shared, eastDead, AfterFencing, "nothing", ""},
		"shared and fenced":      {shared, Sites{"east": {Fenced: true}}, Yes, "nothing", ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			drpc := &dr.DRPlacementControl{Status: status{
				LastGroupSyncTime: &metav1.Time{Time: now.Add(-12 * time.Second)},
				Conditions:        []metav1.Condition{{Type: dr.ConditionPeerReady, Status: metav1.ConditionTrue}},
				Protection: &dr.Protection{
					Clusters: []dr.PolicyCluster{{Name: "east"}, {Name: "west"}}, Live: &dr.Promotion{Cluster: "east"},
					Replication: dr.Replication{SchedulingInterval: "10s"},
				},
			}}
			c.change(&drpc.Status)
			o := Of(drpc, c.sites, now)
			g.Expect(o.Failover.Possible).To(Equal(c.possible))
			g.Expect(o.Loss.String()).To(Equal(c.loss))
			if c.wait == "" {
				g.Expect(o.WaitingFor).To(BeNil())
			} else {
				g.Expect(o.WaitingFor).To(HaveField("Reason", c.wait))
			}
		})
	}
}
