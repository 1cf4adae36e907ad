package fleet_test

import (
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/fleet"
)

func TestADownloadBringsItsClusterOnlyWhatItReads(t *testing.T) {
	g, bucket, request := NewWithT(t), &lifeboatv1.BackupBucket{ObjectMeta: named("archive")}, &lifeboatv1.DownloadRequest{}
	bucket.Spec.AllowedClusters = []lifeboatv1.NamePattern{"west"}
	request.Namespace, request.Spec.Type, request.Spec.Namespace = "shop", lifeboatv1.ContentFile, "shop"
	request.Status.Bucket, request.Status.Stored, request.Status.Task = "archive", &lifeboatv1.StoredBackup{Namespace: "admin"}, &lifeboatv1.TaskReference{Cluster: "west"}
	f := &fleet.Fleet{Buckets: fleet.ByName(*bucket), Clusters: map[string]*clusterv1.ManagedCluster{}, Downloads: []*lifeboatv1.DownloadRequest{request}}
	for _, name := range clusters {
		f.Clusters[name] = &clusterv1.ManagedCluster{ObjectMeta: named(name)}
	}
	wanted := []string{"admin", "bank", "shop"}
	g.Expect(f.Access().Readers(bucket, "east")).To(HaveExactElements("east", "west"))
	g.Expect(f.Stores()["west"]).To(HaveKey("archive"))
	g.Expect(f.KeysDue("west", "archive", wanted)).To(HaveExactElements("admin", "shop"))

	request.Spec.Namespace = "bank"
	g.Expect(f.KeysDue("west", "archive", wanted)).To(HaveExactElements("admin"), "a tenant names another's volume")

	request.Status.Task.Cluster = "north"
	g.Expect(f.Stores()["north"]).To(BeEmpty())
	g.Expect(f.KeysDue("north", "archive", wanted)).To(BeEmpty())
}
