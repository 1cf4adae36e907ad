package drpc

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestNothingFollowsFromAnOldLedger(t *testing.T) {
	g, ctx, scheme := NewWithT(t), t.Context(), runtime.NewScheme()
	g.Expect(corev1.AddToScheme(scheme)).To(Succeed())
	g.Expect(dr.AddToScheme(scheme)).To(Succeed())
	hub := fake.NewClientBuilder().WithScheme(scheme).Build()
	drpc := &dr.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop"}}
	g.Expect(hub.Create(ctx, drpc)).To(Succeed())
	old := drpc.DeepCopy()
	g.Expect(hub.Update(ctx, drpc)).To(Succeed())
	other := &corev1.Pod{ObjectMeta: drpc.ObjectMeta}
	other.ResourceVersion = ""

	g.Expect(confirmingClient(hub, hub, drpc).Create(ctx, other)).To(Succeed())

	late, patch := confirmingClient(hub, hub, old), client.MergeFrom(other)
	g.Expect([]error{
		late.Update(ctx, old), late.Create(ctx, other), late.Update(ctx, other), late.Patch(ctx, other, patch),
		late.Status().Update(ctx, other), late.Status().Patch(ctx, other, patch), late.Delete(ctx, other),
	}).To(HaveEach(MatchError(apierrors.IsConflict, "a conflict")))

	g.Expect(hub.Delete(ctx, drpc)).To(Succeed())
	g.Expect(confirmingClient(hub, hub, drpc).Delete(ctx, other)).To(MatchError(apierrors.IsConflict, "a conflict"))
}
