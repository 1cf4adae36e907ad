package application

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func TestAClusterThatARestoredHubHasNotLinked(t *testing.T) {
	g, east := NewWithT(t), clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}}
	east.Status.Conditions = []metav1.Condition{
		{Type: lifeboatv1.ConditionAgentReady, Status: metav1.ConditionFalse, LastTransitionTime: *before(20)},
		{Type: lifeboatv1.ConditionDirectLinkReady, Status: metav1.ConditionFalse, Reason: fleet.ReasonNotLinked},
	}
	var drpc *dr.DRPlacementControl
	outageFor("shop", "orders", func(d *dr.DRPlacementControl) { drpc = d })
	drpc.Status.Progression, drpc.Status.Protection.Pending = dr.ProgressionCompleted, &dr.PendingPromotion{Promotion: dr.Promotion{Cluster: "east", Cause: dr.CauseKeep}}
	outage := func() *Outage { return Of(drpc, SitesOf([]clusterv1.ManagedCluster{east}, nil), noon).Outage }

	drpc.Status.RecoveryPoints = []dr.Point{{ID: "1-a-5", CaptureTime: *before(25)}}
	g.Expect(outage()).To(And(HaveField("Impact", Down), HaveField("Commands", ConsistOf("kubectl lifeboat failover orders -n shop --to west"))))
	g.Expect(BySite([]*Outage{outage(), outage()})).To(ConsistOf(HaveField("Advice", ContainSubstring("kubectl lifeboat join east"))))

	drpc.Status.RecoveryPoints[0].CaptureTime = *before(5)
	g.Expect(outage()).To(HaveField("Impact", OutOfContact), "its points keep arriving")
}
