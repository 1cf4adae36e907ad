package fleet

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

func TestACopyGetsTheKeysOfItsNamespacesWhileItRuns(t *testing.T) {
	g, wanted := NewWithT(t), []string{"admin", "bank", "shop"}
	f := &Fleet{IsAdmin: func(namespace string) bool { return namespace == "admin" }, Backups: []lifeboatv1.Backup{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "admin"}, Spec: lifeboatv1.BackupSpec{Bucket: "far", CopyOf: &lifeboatv1.LocalReference{Name: "b"}},
		Status: lifeboatv1.BackupStatus{
			Run: lifeboatv1.Run{Phase: lifeboatv1.PhaseInProgress}, Cluster: "east", Namespaces: []string{"shop"},
			Copy: &lifeboatv1.CopyStatus{Cluster: "west", From: lifeboatv1.CopySource{Bucket: "near", Stored: lifeboatv1.StoredBackup{Namespace: "admin"}}},
		},
	}}}
	for _, bucket := range []string{"near", "far"} {
		g.Expect(f.KeysDue("west", bucket, wanted)).To(ConsistOf("admin", "shop"))
		g.Expect(f.KeysDue("east", bucket, wanted)).To(BeEmpty())
	}
	g.Expect(f.KeysDue("west", "other", wanted)).To(BeEmpty())
	g.Expect(f.BucketUsers()).To(And(HaveKey("near"), HaveKey("far")))

	f.Backups[0].Namespace = "bank"
	g.Expect(f.KeysDue("west", "far", wanted)).To(ConsistOf("bank"), "a tenant's")
	f.Backups[0].Status.Phase = lifeboatv1.PhaseQueued
	g.Expect(f.KeysDue("west", "near", wanted)).To(BeEmpty(), "between two tries")
}
