package controller

import (
	"context"
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

func TestALastingErrorIsShownUntilItIsOver(t *testing.T) {
	g, ctx, scheme := NewWithT(t), t.Context(), runtime.NewScheme()
	g.Expect(dr.AddToScheme(scheme)).To(Succeed())
	drpc := &dr.DRPlacementControl{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	drpc.Status.Phase, drpc.Status.Protection = dr.PhaseDeployed, &dr.Protection{Lineage: "first"}
	conditions.True("Fine", "").Set(&drpc.Status.Conditions, dr.ConditionAvailable, 0)
	conditions.True("Fine", "").Set(&drpc.Status.Conditions, dr.ConditionProtected, 0)
	conditions.False("NotYet", "").Set(&drpc.Status.Conditions, dr.ConditionPeerReady, 0)
	hub := fake.NewClientBuilder().WithScheme(scheme).WithObjects(drpc).WithStatusSubresource(drpc).Build()
	handler, clock, recorder := newTestErrors()
	reporter, request := &Reporter{handler, hub, hub, ConditionReconciled}, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(drpc)}

	failure := Unchecked(errors.New("broken"), dr.ConditionProtected, dr.ConditionPeerReady)
	var deleted []types.NamespacedName
	reconciler := Reconciler(reporter, func(_ context.Context, read *dr.DRPlacementControl) (time.Duration, error) {
		read.Status.Phase, read.Status.Protection = dr.PhaseFailedOver, nil // A change that was never stored.
		return 0, failure
	}, func(key types.NamespacedName) { deleted = append(deleted, key) })
	run := func() map[string]metav1.ConditionStatus {
		g.Expect(reconciler.Reconcile(ctx, request)).Error().NotTo(HaveOccurred())
		g.Expect(hub.Get(ctx, request.NamespacedName, drpc)).To(Succeed())
		g.Expect(drpc.Status).To(And(HaveField("Phase", dr.PhaseDeployed), HaveField("Protection.Lineage", "first")))
		statuses := map[string]metav1.ConditionStatus{}
		for _, condition := range drpc.Status.Conditions {
			statuses[condition.Type] = condition.Status
		}
		return statuses
	}
	want := map[string]metav1.ConditionStatus{dr.ConditionAvailable: "True", dr.ConditionProtected: "True", dr.ConditionPeerReady: "False"}
	g.Expect(run()).To(Equal(want))

	clock.Step(transientFor)
	want[ConditionReconciled], want[dr.ConditionProtected] = "False", "Unknown"
	g.Expect(run()).To(Equal(want))
	g.Expect(recorder.Events).To(Receive(Equal("Warning ReconcileFailed broken")))
	version := drpc.ResourceVersion
	g.Expect(run()).To(Equal(want))
	g.Expect(drpc.ResourceVersion).To(Equal(version), "the same error is written once")

	reporter.Errors, _, _ = newTestErrors() // A restarted controller clears it too.
	failure = nil
	delete(want, ConditionReconciled)
	g.Expect(run()).To(Equal(want))

	drpcs := []dr.DRPlacementControl{*drpc}
	stalled := map[types.UID]error{drpc.UID: conditions.StalledError("Stalled", errors.New("broken"))}
	for _, failures := range []map[types.UID]error{stalled, nil} {
		result, _ := FinishEach(ctx, reporter, drpcs, 0, failures)
		g.Expect(hub.Get(ctx, request.NamespacedName, drpc)).To(Succeed())
		g.Expect([]bool{result.IsZero(), conditions.Of(drpc.Status.Conditions, ConditionReconciled).IsZero()}).To(HaveEach(failures == nil))
	}

	g.Expect(hub.Delete(ctx, drpc)).To(Succeed())
	g.Expect(reconciler.Reconcile(ctx, request)).To(BeZero())
	g.Expect(deleted).To(ConsistOf(request.NamespacedName))
}
