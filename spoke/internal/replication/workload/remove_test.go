package workload

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/resources"
)

func TestAnObjectThatNoPointHoldsIsNotRemoved(t *testing.T) {
	cluster := fake.NewClientBuilder()
	var present []resources.Item
	for name, deleted := range map[string]*metav1.Time{"saved": nil, "new": nil, "deleted": new(metav1.Now())} {
		cluster.WithObjects(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, DeletionTimestamp: deleted, Finalizers: []string{"example.com/a"}}})
		present = append(present, resources.Item{Ref: resources.Ref{Kind: "Secret", Namespace: "shop", Name: name}, Version: "v1", UID: types.UID(name)})
	}
	unsaved := func(_ context.Context, all sets.Set[types.UID]) (sets.Set[types.UID], error) {
		return all.Delete("saved"), nil
	}
	NewWithT(t).Expect(Stopper{Live: cluster.Build()}.dispensable(t.Context(), present, unsaved)).To(ConsistOf(HaveField("Name", "saved"), HaveField("Name", "deleted")))
}

func TestARollbackWaitsOnlyForTheClustersFinalizers(t *testing.T) {
	const operator, cloud, aws = "db.example.com/cleanup", "service.kubernetes.io/load-balancer-cleanup", "service.k8s.aws/resources"
	deleted := func(finalizers ...string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: "shop", Name: "db", UID: "db", DeletionTimestamp: new(metav1.Now()), Finalizers: finalizers}
	}
	g := NewWithT(t)
	secret, service := &corev1.Secret{ObjectMeta: deleted(operator)}, &corev1.Service{ObjectMeta: deleted(operator, cloud, aws)}
	cluster := fake.NewClientBuilder().WithObjects(secret, service).Build()
	for _, kind := range []string{"Secret", "Service", "ConfigMap"} {
		item := resources.Item{Ref: resources.Ref{Kind: kind, Namespace: "shop", Name: "db"}, Version: "v1", UID: "db"}
		g.Expect(Stopper{Client: cluster, Live: cluster}.dropFinalizers(t.Context(), item)).To(Succeed())
	}
	key := types.NamespacedName{Namespace: "shop", Name: "db"}
	g.Expect(cluster.Get(t.Context(), key, secret)).To(MatchError(ContainSubstring("not found")))
	g.Expect(cluster.Get(t.Context(), key, service)).To(Succeed())
	g.Expect(service.Finalizers).To(Equal([]string{cloud, aws}))
}
