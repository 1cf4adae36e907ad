package fleet

import (
	"slices"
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

	for name, original := range map[string]lifeboatv1.BackupSpec{"of every namespace": {}, "imported": {Imported: &lifeboatv1.StoredBackup{Namespace: "admin"}}} {
		f.Backups = append(f.Backups[:1], lifeboatv1.Backup{ObjectMeta: metav1.ObjectMeta{Namespace: "admin", Name: "b"}, Spec: original})
		for _, known := range [][]string{nil, {"shop"}, slices.Repeat([]string{"shop"}, lifeboatv1.MaxImportedNamespaces)} {
			f.Backups[0].Status.Namespaces = known
			for _, bucket := range []string{"near", "far"} {
				g.Expect(f.KeysDue("west", bucket, wanted)).NotTo(ContainElement("bank"), "an original %s, with %d namespaces", name, len(known))
			}
		}
	}

	f.Backups[0].Namespace = "bank"
	g.Expect(f.KeysDue("west", "far", wanted)).To(ConsistOf("bank"), "a tenant's")
	f.Backups[0].Status.Phase = lifeboatv1.PhaseQueued
	g.Expect(f.KeysDue("west", "near", wanted)).To(BeEmpty(), "between two tries")
}
