package validation

import (
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestWhoMayCopyWhere(t *testing.T) {
	g, scheme := NewWithT(t), runtime.NewScheme()
	g.Expect(errors.Join(lifeboatv1.AddToScheme(scheme), dr.AddToScheme(scheme), clusterv1.Install(scheme))).To(Succeed())
	bucket := func(name, id string, clusters, namespaces []lifeboatv1.NamePattern) *lifeboatv1.BackupBucket {
		return &lifeboatv1.BackupBucket{
			ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: lifeboatv1.BackupBucketSpec{AllowedClusters: clusters, AllowedNamespaces: namespaces},
			Status: lifeboatv1.BackupBucketStatus{StoreID: id, Keeper: &lifeboatv1.Assignment{Cluster: "west"}},
		}
	}
	all, east := []lifeboatv1.NamePattern{"*"}, []lifeboatv1.NamePattern{"east"}
	hub := fake.NewClientBuilder().WithScheme(scheme).WithObjects(
		&clusterv1.ManagedCluster{ObjectMeta: metav1.ObjectMeta{Name: "east"}}, bucket("near", "1", all, all), bucket("alias", "1", all, all), bucket("far", "2", all, all),
		bucket("admins", "3", all, nil), bucket("west-only", "4", []lifeboatv1.NamePattern{"west"}, all), bucket("east-only", "5", east, all),
	).Build()
	for _, test := range []struct {
		copy           Copy
		cluster, fault string
	}{
		{Copy{From: "near", To: "far", Origin: "east", Tenant: "shop"}, "east", ""},
		{Copy{From: "near", To: "far", Origin: "gone"}, "west", ""},
		{Copy{From: "east-only", To: "far", Origin: "gone"}, "", "cluster west may not use BackupBucket east-only"},
		{Copy{From: "near", To: "west-only", Origin: "east"}, "", "spec.allowedClusters"},
		{Copy{From: "near", To: "admins", Origin: "east", Tenant: "shop"}, "", "spec.allowedNamespaces"},
		{Copy{From: "near", To: "fra", Origin: "east"}, "", "fra does not exist"},
		{Copy{From: "near", To: "near", Origin: "east"}, "", "in BackupBucket near too"},
		{Copy{From: "near", To: "alias", Origin: "east"}, "", "under two names"},
		{Copy{From: "far", To: "alias", Earlier: []string{"near"}, Origin: "east"}, "", "under two names"},
	} {
		cluster, fault, err := test.copy.Check(t.Context(), hub)
		g.Expect(err).NotTo(HaveOccurred())
		if test.fault == "" {
			g.Expect([]string{cluster, fault}).To(Equal([]string{test.cluster, ""}), "%+v", test.copy)
		} else {
			g.Expect(fault).To(ContainSubstring(test.fault), "%+v", test.copy)
		}
	}
}
