package direct

import (
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ramendrv1 "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/hub/internal/transport/ocm"
)

func (x *trial) view() *viewv1.ManagedClusterView {
	view := &viewv1.ManagedClusterView{}
	x.Expect(x.admin.Get(x.t.Context(), x.key(), view)).To(Succeed())
	return view
}

// polled is the view after ACM's server has written to it.
func (x *trial) polled(status metav1.ConditionStatus, reason string, result []byte) *viewv1.ManagedClusterView {
	view := x.view()
	meta.SetStatusCondition(&view.Status.Conditions, metav1.Condition{Type: viewv1.ConditionProcessing, Status: status, Reason: reason, Message: "polled"})
	view.Status.Result.Raw = result
	return view
}

func aPollingServerUndoesNothing(x *trial) {
	read := func(view *viewv1.ManagedClusterView) ocm.State {
		return ocm.Interpret(view, &ramendrv1.VolumeReplicationGroup{}).State
	}
	x.watchGroup()
	x.engage(x.hub)
	x.Eventually(x.answer).Should(Equal(ocm.Answer{State: ocm.Absent}))
	x.Expect(read(x.polled(metav1.ConditionFalse, viewv1.ReasonFailed, nil))).To(Equal(ocm.Absent))

	x.Expect(x.admin.Create(x.t.Context(), x.namespace().Object)).To(Succeed())
	x.Expect(x.admin.Create(x.t.Context(), x.group(primary, false).Object)).To(Succeed())
	x.Eventually(x.viewed).Should(inState(primary))
	older := x.view().Status.Result.Raw
	x.Expect(x.admin.Status().Update(x.t.Context(), x.polled(metav1.ConditionTrue, viewv1.ReasonProcessing, older))).To(Succeed())

	x.patchOnSpoke(`{"spec":{"replicationState":"secondary"}}`)
	x.Eventually(x.viewed).Should(inState(secondary))
	x.Expect(x.view().Status.Conditions).To(ContainElement(HaveField("Message", "polled")), "rewording it would start a duel")
	x.Expect(read(x.polled(metav1.ConditionTrue, viewv1.ReasonProcessing, older))).To(Equal(ocm.Unknown))

	x.Expect(x.admin.Delete(x.t.Context(), x.group("", false).Object)).To(Succeed())
	x.Eventually(x.answer).Should(Equal(ocm.Answer{State: ocm.Absent}))
	x.Expect(read(x.polled(metav1.ConditionTrue, viewv1.ReasonProcessing, older))).To(Equal(ocm.Unknown))
}

func aMissingObjectRelabelsItsWork(x *trial) {
	send := func() map[string]string {
		x.send(x.group(primary, false))
		work, err := x.work()
		x.Expect(err).NotTo(HaveOccurred())
		return work.Labels
	}
	before := send()
	// The namespace is missing, so the group stays absent.
	x.watchGroup()
	x.engage(x.hub)
	x.Eventually(x.answer).Should(Equal(ocm.Answer{State: ocm.Absent}))
	after := send()
	x.Expect(after).NotTo(Equal(before))
	x.Expect(send()).To(Equal(after))
}
