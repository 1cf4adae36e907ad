package volume

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func objectsWith(claims int) *objects {
	group := &dr.VolumeReplicationGroup{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}}
	group.Spec.Order.Lineage = "11"
	w := &objects{group: group, pvs: map[string]*corev1.PersistentVolume{}, snapshotClass: func(string) string { return "" }}
	for i := range claims {
		name := fmt.Sprint("data-", i)
		w.claims = append(w.claims, corev1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name},
			Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name}, Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound},
		})
		w.pvs[name] = &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       corev1.PersistentVolumeSpec{ClaimRef: &corev1.ObjectReference{Namespace: "shop", Name: name}},
		}
	}
	return w
}

func TestPastTheLimitNoFurtherVolumeIsTouched(t *testing.T) {
	g := NewWithT(t)
	_, goal := usual(dr.StepServe)
	for claims, refused := range map[int]bool{dr.MaxPVCs: false, dr.MaxPVCs + 1: true} {
		set, err := objectsWith(claims).assemble()
		g.Expect(err).To(Succeed())
		g.Expect(set.Volumes).To(HaveLen(claims))
		for _, v := range set.Volumes {
			decision := v.Next(goal)
			g.Expect(dr.Reason(decision.Condition.Reason) == dr.ReasonTooManyPVCs && decision.Condition.Stalled).To(Equal(refused), "%+v", decision)
			g.Expect(decision.Move == "").To(Equal(refused), "%+v", decision)
		}
	}
}

func TestPastTheLimitAProtectedVolumeServesOn(t *testing.T) {
	v, goal := usual(dr.StepServe, func(v *Volume, _ *Goal) { v.Crowded = true })
	NewWithT(t).Expect(v.Next(goal).Settled()).To(BeTrue())
}
