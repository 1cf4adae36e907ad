package fleet_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func TestEachClusterGetsOnlyTheStoresThatItNeeds(t *testing.T) {
	f := &fleet.Fleet{
		Clusters:   map[string]*clusterv1.ManagedCluster{"east": {}, "west": {}, "south": {}, "linked": {}, "pulled": {}, "bystander": {}},
		DRClusters: map[string]*ramendrv1.DRCluster{},
		Buckets:    map[string]*lifeboatv1.BackupBucket{"e": {}, "w": {}, "spare": {}, "n": {}},
		Policies:   []ramendrv1.DRPolicy{{Spec: ramendrv1.DRPolicySpec{DRClusters: []string{"east", "west", "south"}}}},
		Applications: []ramendrv1.DRPlacementControl{{}, {Status: ramendrv1.DRPlacementControlStatus{Protection: &ramendrv1.Protection{
			Clusters: []ramendrv1.PolicyCluster{{Name: "east", S3ProfileName: "old"}, {Name: "gone", S3ProfileName: "older"}},
		}}}},
	}
	for cluster, bucket := range map[string]string{"east": "e", "west": "w", "unregistered": "n"} {
		f.DRClusters[cluster] = &ramendrv1.DRCluster{Spec: ramendrv1.DRClusterSpec{S3ProfileName: bucket}}
	}
	f.Clusters["linked"].Annotations = map[string]string{lifeboatv1.AnnotationKubeconfigSecret: "link"}
	f.Clusters["pulled"].Labels = map[string]string{"feature.open-cluster-management.io/addon-lifeboat": "unreachable"}
	for bucket, keeper := range map[string]string{"spare": "south", "n": "removed"} {
		f.Buckets[bucket].Status.Keeper = &lifeboatv1.Assignment{Cluster: keeper}
	}

	NewWithT(t).Expect(f.Stores()).To(Equal(map[string]sets.Set[string]{
		"east":   sets.New("e", "w", "old", "older"),
		"west":   sets.New("e", "w"),
		"south":  sets.New("e", "w", "spare"),
		"linked": sets.New[string](),
		"pulled": sets.New[string](),
	}))
}

func TestNoPolicyMayUseVelerosBucket(t *testing.T) {
	bucket := &lifeboatv1.BackupBucket{}
	bucket.Spec.Format = lifeboatv1.FormatVelero
	f := &fleet.Fleet{Buckets: map[string]*lifeboatv1.BackupBucket{"old": bucket}}

	NewWithT(t).Expect(f.CheckBucket("old", true)).To(And(HaveField("Reason", fleet.ReasonBucketNotUsable), HaveField("Message", ContainSubstring("Velero's"))))
}
