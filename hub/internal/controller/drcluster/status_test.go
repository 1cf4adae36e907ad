package drcluster

import (
	"testing"

	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestAClusterSaysWhyItIsNotUsable(t *testing.T) {
	f := &fleet.Fleet{Clusters: map[string]*clusterv1.ManagedCluster{"east": {}}, Buckets: map[string]*lifeboatv1.BackupBucket{"e": {}}}
	conditions.True(string(lifeboatv1.BucketReady), "").Set(&f.Buckets["e"].Status.Conditions, lifeboatv1.ConditionReady, 0)
	type spec = dr.DRClusterSpec
	for _, test := range []struct {
		name   string
		spec   spec
		reason string
		phase  dr.ClusterPhase
	}{
		{"east", spec{S3ProfileName: "e", ClusterFence: dr.Unfenced, CIDRs: []string{"192.0.2.0/24"}}, fleet.ReasonSucceeded, dr.ClusterUnfenced},
		{"east", spec{S3ProfileName: "e", ClusterFence: dr.Fenced}, fleet.ReasonSucceeded, dr.ClusterFencing},
		{"east", spec{S3ProfileName: "e"}, fleet.ReasonSucceeded, dr.ClusterAvailable},
		{"east", spec{S3ProfileName: "e", CIDRs: []string{"192.0.2.1"}}, reasonInvalidCIDR, dr.ClusterStarting},
		{"east", spec{S3ProfileName: "other"}, fleet.ReasonBucketNotFound, dr.ClusterStarting},
		{"north", spec{S3ProfileName: "e"}, fleet.ReasonClusterNotFound, dr.ClusterStarting},
		{"north", spec{S3ProfileName: "e", Lost: true}, fleet.ReasonSucceeded, dr.ClusterLost},
	} {
		cluster := &dr.DRCluster{Spec: test.spec}
		cluster.Name = test.name
		f.DRClusters = fleet.ByName(*cluster)
		fenced := decide(facts{cluster: cluster}).fenced
		if got := validate(f, facts{cluster: cluster}); got.Reason != test.reason || phase(cluster.Spec, got, fenced) != test.phase {
			t.Errorf("%s %+v: got %v in phase %s, want %s in %s", test.name, test.spec, got, phase(cluster.Spec, got, fenced), test.reason, test.phase)
		}
	}
}
