package drpc

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/controller/drpc/decide"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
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

func TestAnOrderReplacesOnlyTheOneThatWasObserved(t *testing.T) {
	g, ctx, scheme := NewWithT(t), t.Context(), runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(workv1.Install, viewv1.AddToScheme)
	g.Expect(kinds.AddToScheme(scheme)).To(Succeed())
	// The fake counts no generations.
	r := reconciler{client: controller.Intercept(fake.NewClientBuilder().WithScheme(scheme).Build(), func(_ context.Context, write controller.Write) error {
		write.Object.SetGeneration(write.Object.GetGeneration() + 1)
		return write.Send()
	})}
	drpc := &dr.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "shop"}}
	send := func(step dr.Step, observed int64) error {
		return r.send(ctx, drpc, decide.Order{Cluster: "west", Spec: dr.VolumeReplicationGroupSpec{Order: dr.Order{Step: step}}}, observed)
	}
	observe := func() (dr.Step, int64) {
		var sent dr.VolumeReplicationGroup
		delivery, err := ocm.Sent(ctx, r.client, channel(drpc, "west"), &sent)
		g.Expect(err).NotTo(HaveOccurred())
		return sent.Spec.Order.Step, delivery.Generation
	}

	g.Expect(send(dr.StepSurvey, 0)).To(Succeed())
	_, old := observe()
	g.Expect(send(dr.StepPromote, old)).To(Succeed())
	g.Expect([]error{send(dr.StepStandby, old), send(dr.StepStandby, 0)}).To(HaveEach(MatchError(apierrors.IsConflict, "a conflict")))
	step, _ := observe()
	g.Expect(step).To(Equal(dr.StepPromote))
}
