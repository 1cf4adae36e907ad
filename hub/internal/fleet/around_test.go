package fleet_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

type indexer struct{ *fake.ClientBuilder }

func (i indexer) IndexField(_ context.Context, kind client.Object, field string, values client.IndexerFunc) error {
	i.WithIndex(kind, field, values)
	return nil
}

var clusters = []string{"east", "west", "north", "south"}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }

func newHub(t *testing.T) *fake.ClientBuilder {
	g, scheme := NewWithT(t), runtime.NewScheme()
	g.Expect(errors.Join(clusterv1.Install(scheme), ramendrv1.AddToScheme(scheme), lifeboatv1.AddToScheme(scheme))).To(Succeed())
	hub := fake.NewClientBuilder().WithScheme(scheme)
	g.Expect(fleet.AddIndexes(t.Context(), indexer{hub})).To(Succeed())
	for _, name := range clusters {
		hub.WithObjects(&clusterv1.ManagedCluster{ObjectMeta: named(name)},
			&ramendrv1.DRCluster{ObjectMeta: named(name), Spec: ramendrv1.DRClusterSpec{S3ProfileName: name}})
	}
	return hub
}

func TestThePartAroundAClusterGivesItTheSameStores(t *testing.T) {
	g, hub := NewWithT(t), newHub(t)
	backup, restore := &lifeboatv1.Backup{ObjectMeta: named("nightly")}, &lifeboatv1.Restore{ObjectMeta: named("copy")}
	backup.Spec.Bucket, backup.Status.Cluster = "archive", "west"
	restore.Status.Phase, restore.Status.Bucket, restore.Status.Cluster = lifeboatv1.PhaseInProgress, "archive", "north"
	cache := hub.WithObjects(backup, restore,
		&ramendrv1.DRPolicy{ObjectMeta: named("today"), Spec: ramendrv1.DRPolicySpec{DRClusters: []string{"east", "west"}}},
		&ramendrv1.DRPolicy{ObjectMeta: named("of-2021"), Spec: ramendrv1.DRPolicySpec{
			DRClusterSet: []ramendrv1.PolicyCluster{{Name: "west", S3ProfileName: "w"}, {Name: "north", S3ProfileName: "n"}},
		}},
		&ramendrv1.DRPlacementControl{ObjectMeta: named("shop"), Status: ramendrv1.DRPlacementControlStatus{Protection: &ramendrv1.Protection{
			Clusters: []ramendrv1.PolicyCluster{{Name: "east", S3ProfileName: "old"}, {Name: "south", S3ProfileName: "older"}},
		}}},
		&lifeboatv1.BackupBucket{ObjectMeta: named("spare"), Status: lifeboatv1.BackupBucketStatus{Keeper: &lifeboatv1.Assignment{Cluster: "south"}}},
	).Build()

	whole, err := fleet.Read(t.Context(), cache)
	g.Expect(err).NotTo(HaveOccurred())
	for _, name := range clusters {
		part, err := fleet.Around(t.Context(), cache, name)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(part.Stores()[name]).To(And(Not(BeEmpty()), Equal(whole.Stores()[name])), name)
		g.Expect(len(part.Clusters)).To(BeNumerically("<", len(clusters)), name)
	}
}

func TestThePartAroundAPolicyHasItsClustersAndItsApplications(t *testing.T) {
	g, hub := NewWithT(t), newHub(t)
	for name, policy := range map[string]string{"shop": "today", "blog": "another"} {
		application := &ramendrv1.DRPlacementControl{ObjectMeta: named(name)}
		application.Spec.DRPolicyRef.Name = policy
		hub.WithObjects(application)
	}
	policy := &ramendrv1.DRPolicy{ObjectMeta: named("today"), Spec: ramendrv1.DRPolicySpec{DRClusters: []string{"east", "unknown"}}}
	part, err := fleet.AroundPolicy(t.Context(), hub.WithObjects(&lifeboatv1.BackupBucket{ObjectMeta: named("east")}).Build(), policy)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(part.Applications).To(HaveExactElements(HaveField("Name", "shop")))
	onlyEast := And(HaveLen(1), HaveKey("east"))
	g.Expect(part).To(And(HaveField("Clusters", onlyEast), HaveField("DRClusters", onlyEast), HaveField("Buckets", onlyEast)))
}
