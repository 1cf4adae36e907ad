package doctor

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/application"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func TestFindingsThatOnlyTheAgentsReportsShow(t *testing.T) {
	now := time.Now()
	up := func(name string) clusterv1.ManagedCluster {
		return clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: clusterv1.ManagedClusterStatus{Conditions: []metav1.Condition{
			{Type: clusterv1.ManagedClusterConditionAvailable, Status: metav1.ConditionTrue}, {Type: lifeboatv1.ConditionAgentReady, Status: metav1.ConditionTrue},
		}}}
	}
	agent := func(release string, ahead time.Duration, reason lifeboatv1.BucketReason, classes ...string) Agent {
		return Agent{Received: now, HubVersion: "v2", Inventory: &lifeboatv1.Inventory{StorageClasses: classes}, Status: &lifeboatv1.ClusterAgentStatus{
			Version: release, Heartbeat: new(metav1.NewMicroTime(now.Add(ahead))), Probes: []lifeboatv1.StoreProbe{{Name: "store", Reason: reason, Message: "no route"}},
		}}
	}
	bucket, policy := &lifeboatv1.BackupBucket{}, dr.DRPolicy{Spec: dr.DRPolicySpec{DRClusters: []string{"east", "west"}}}
	bucket.Status.Conditions = []metav1.Condition{{Type: lifeboatv1.ConditionReady, Status: metav1.ConditionTrue}}
	policy.Status.Conditions = []metav1.Condition{{Type: dr.ConditionValidated, Status: metav1.ConditionTrue}}

	g := NewWithT(t)
	var found []string
	for _, finding := range Examine(Facts{
		Fleet:   &fleet.Fleet{Clusters: fleet.ByName(up("east"), up("west")), Buckets: map[string]*lifeboatv1.BackupBucket{"store": bucket}, Policies: []dr.DRPolicy{policy}},
		Manager: application.Manager{Found: true, Ahead: time.Hour},
		Agents: map[string]Agent{
			"east": agent("v2", time.Second, lifeboatv1.BucketReady, "fast", "standard"),
			"west": agent("v1", 5*time.Minute, lifeboatv1.BucketUnreachable, "standard"),
		},
		Version: "v1",
	}) {
		if g.Expect(finding.Remedy == "").To(Equal(finding.Grade == OK)); finding.Grade != OK {
			found = append(found, fmt.Sprintf("%s %s: %s", finding.Grade, finding.Check, finding.Detail))
		}
	}
	g.Expect(found).To(HaveExactElements(
		HavePrefix("Warning clock: 1h0m0s behind"), "Warning version: it is v1, and the hub manager v2",
		"Warning version: its agent is v1, and the hub manager v2", HavePrefix("Warning clock: 5m0s ahead"),
		"Problem store: from west: no route", "Problem key: it is not known to have a copy outside the hub", "Warning storage classes: west lacks fast"))
}
