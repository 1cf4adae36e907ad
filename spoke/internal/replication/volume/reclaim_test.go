package volume

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestAReleasedPrimaryGetsItsReclaimPolicyBack(t *testing.T) {
	const retained, returned = corev1.PersistentVolumeReclaimRetain, corev1.PersistentVolumeReclaimDelete
	afterWithdrawal := func(_ *Volume, g *Goal) { g.Order.Live.Cause = dr.CauseKeep }
	justNow := func(_ *Volume, g *Goal) { g.Now = time.Now() }
	for name, c := range map[string]struct {
		changes []change
		// meanwhile happens to the PVC after the release, which is long ago unless it was just now.
		meanwhile     func(*corev1.PersistentVolumeClaim)
		atOnce, later corev1.PersistentVolumeReclaimPolicy
	}{
		"at rest":                          {nil, nil, returned, returned},
		"back home, and running":           {[]change{reinstated, afterRelocation, inUse}, nil, returned, returned},
		"back home, and not yet deployed":  {[]change{reinstated, afterRelocation}, nil, retained, returned},
		"after a withdrawal":               {[]change{reinstated, afterWithdrawal, inUse}, nil, retained, returned},
		"before it was served again":       {[]change{withdrawn, afterWithdrawal}, nil, retained, returned},
		"not while a prune may still come": {[]change{withdrawn, afterWithdrawal, justNow}, nil, retained, retained},
		"not once it was pruned":           {[]change{reinstated}, func(c *corev1.PersistentVolumeClaim) { c.Name = "another" }, retained, retained},
		"nor pruned and made anew":         {[]change{reinstated}, func(c *corev1.PersistentVolumeClaim) { c.UID = "another" }, retained, retained},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			v, goal := usual(dr.StepRelease, append([]change{noMirror, noClaimFinalizer}, c.changes...)...)
			v.Annotations.ReclaimPolicy, v.Claim.UID = returned, v.PV.Spec.ClaimRef.UID
			g.Expect(writeAnnotations(v.PV, v.Annotations)).To(Succeed())
			claim := v.Claim.DeepCopy()
			if c.meanwhile != nil {
				c.meanwhile(claim)
			}
			api := fake.NewClientBuilder().WithObjects(v.PV, claim).Build()
			stored := func() *corev1.PersistentVolume {
				pv := &corev1.PersistentVolume{}
				g.Expect(api.Get(t.Context(), client.ObjectKeyFromObject(v.PV), pv)).To(Succeed())
				return pv
			}

			g.Expect(v.Apply(t.Context(), api, goal, v.Next(goal))).To(Succeed())
			g.Expect(stored()).To(And(HaveField("Spec.PersistentVolumeReclaimPolicy", c.atOnce), HaveField("Labels", BeEmpty()), HaveField("Finalizers", BeEmpty())))
			requeueAfter, err := reclaimer{api, api}.reconcile(t.Context(), stored())
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(stored().Spec.PersistentVolumeReclaimPolicy).To(Equal(c.later))
			g.Expect(len(stored().Annotations) > 0).To(Equal(requeueAfter > 0), "a note stays exactly as long as it is awaited")
		})
	}
}

func TestANewProtectionInheritsADeferredPolicy(t *testing.T) {
	g := NewWithT(t)
	v, goal := usual(dr.StepServe, unprotected)
	deferred := Annotations{ReclaimPolicy: corev1.PersistentVolumeReclaimDelete, ReinstateUntil: now.Add(time.Minute)}
	g.Expect(deferPolicy(v.PV, deferred)).To(Succeed())
	annotations := v.Next(goal).Annotations
	g.Expect(annotations.ReclaimPolicy).To(Equal(deferred.ReclaimPolicy))
	g.Expect(annotations.ReinstateUntil).To(BeTemporally("==", deferred.ReinstateUntil))
	g.Expect(retain(v.PV, annotations)).To(Succeed())
	g.Expect(v.PV.Annotations).NotTo(HaveKey(reclaimAnnotation))
}
