package volume

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
)

func TestVacate(t *testing.T) {
	type with = []change
	onlyCSIAddons := func(v *Volume, _ *Goal) { v.Claim.Finalizers = []string{replicationClaimFinalizer} }
	onlyKubernetes := func(v *Volume, _ *Goal) { v.Claim.Finalizers = []string{InUseFinalizer} }
	overflowed := func(v *Volume, _ *Goal) { v.Claim.Namespace = "agent" }
	for _, c := range []struct {
		name    string
		changes with
		move    Move
		reason  dr.Reason
	}{
		{"waits for pods", with{deleted, inUse}, "", dr.ReasonWaitingForPods},
		{"waits for a mover", with{moved, aside, deleted, moving}, "", dr.ReasonWaitingForPods},
		{"abandons a mirror before the PVC goes", with{deleted, mirrorDeleted}, AbandonMirror, ""},
		{"and in the middle of a resync", with{resyncing, autoResync, resyncNoted}, AbandonMirror, ""},
		{"and after the PVC has gone", with{claimGone, caughtUp}, AbandonMirror, ""},
		{"deletes no PVC itself", with{noMirror}, "", dr.ReasonCleaningUp},
		{"removes its own finalizer", with{noMirror, deleted}, FinalizeClaim, ""},
		{"and that of csi-addons", with{noMirror, deleted, onlyCSIAddons}, FinalizeClaim, ""},
		{"but not that of Kubernetes", with{noMirror, deleted, onlyKubernetes}, "", ""},
		{"lets a shared volume's PVC go", with{shared, deleted}, FinalizeClaim, ""},
		{"and a replica's", with{moved, replica(true, "a"), deleted}, FinalizeClaim, ""},
		{"keeps the deleted PVC while a pod references it", with{moved, claimGone, deletedPVC("pod")}, "", dr.ReasonWaitingForPods},
		{"and no longer", with{moved, claimGone, deletedPVC()}, ForceFinalizeDeletedPVC, ""},
		{"even during a salvage in another namespace", with{moved, aside, overflowed, moving, deletedPVC()}, ForceFinalizeDeletedPVC, ""},
		{"leaves a PVC in another namespace", with{moved, aside, overflowed}, "", ""},
		{"leaves an unprotected volume", with{unprotected, deleted}, "", ""},
		{"creates nothing", with{claimGone}, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, step := range []dr.Step{dr.StepStandby, dr.StepPromote} {
				v, goal := usual(step, c.changes...)
				if got := v.Vacate(goal); got.Move != c.move || got.Condition.Reason != string(c.reason) {
					t.Errorf("%s: got move %q and %+v, want %q and %q", step, got.Move, got.Condition, c.move, c.reason)
				}
			}
		})
	}
}

// play makes the moves that bind and annotate a volume, as Kubernetes would complete them. It
// returns them with the first other move, or with the reason for which the volume waits.
func play(v *Volume, goal Goal) (story []string) {
	for range 10 {
		decision := phases(v, goal)
		switch decision.Move {
		case AnnotatePV:
			v.Annotations = decision.Annotations
		case Reserve:
			v.PV.Spec.ClaimRef = &corev1.ObjectReference{Namespace: decision.Claim.Namespace, Name: decision.Claim.Name}
			v.PV.Status.Phase, v.Annotations = corev1.VolumeAvailable, decision.Annotations
		case CreateClaim:
			v.Claim = v.newClaim(goal, decision.Claim)
			v.Claim.Status.Phase, v.Selected = corev1.ClaimBound, decision.Claim == v.Key()
		default:
			return append(story, string(decision.Move)+decision.Condition.Reason)
		}
		story = append(story, string(decision.Move))
	}
	return story
}

func TestAVacatedVolumeIsUsedAgainOnceItsNamespaceIsBack(t *testing.T) {
	type with = []change
	const annotated, settled = string(AnnotatePV), ""
	rebound := func(then ...string) []string {
		return slices.Concat([]string{string(Reserve), string(CreateClaim)}, then)
	}
	annotatedAndRebound := func(then string) []string { return slices.Concat([]string{annotated}, rebound(then)) }
	onSameStorage := func(v *Volume, _ *Goal) { v.Wanted.Method, v.Wanted.StorageID = dr.MethodShared, v.StorageID }
	for _, c := range []struct {
		name    string
		step    dr.Step
		changes with
		want    []string
	}{
		{"a parked mirror stays parked", dr.StepStandby, with{parked}, []string{settled}},
		{"and is promoted", dr.StepPromote, with{parked}, annotatedAndRebound(string(PromoteMirror))},
		{"a mirror's promotion goes on", dr.StepPromote, with{restored}, rebound(string(PromoteMirror))},
		{"a diverged mirror is salvaged", dr.StepStandby, nil, rebound(string(dr.ReasonSalvaging))},
		{"and then resynced", dr.StepStandby, with{lastWritesKept}, rebound(annotated, string(ResyncMirror))},
		{"but not from a silent primary", dr.StepStandby, with{lastWritesKept, primarySilent}, rebound(string(dr.ReasonVolumeNotWhole))},
		{"and is not promoted", dr.StepPromote, nil, rebound(string(dr.ReasonVolumeNotWhole))},
		{"a resync goes on", dr.StepStandby, with{resyncNoted}, rebound(string(ResyncMirror))},
		{"and is not promoted even on request", dr.StepPromote, with{resyncNoted, named}, rebound(string(dr.ReasonVolumeNotWhole))},

		{"a shared volume is parked", dr.StepStandby, with{shared}, []string{annotated, settled}},
		{"and promoted", dr.StepPromote, with{shared, parked, onSameStorage}, annotatedAndRebound(settled)},

		{"an old primary is salvaged", dr.StepStandby, with{moved, wants("a")}, rebound(string(dr.ReasonSalvaging))},
		{"before a promotion too", dr.StepPromote, with{moved, wants("a")}, rebound(string(dr.ReasonSalvaging))},
		{"a replica keeps its data", dr.StepStandby, with{moved, replica(true, "a"), wants("a")}, rebound(settled)},
		{"an interrupted restore goes on", dr.StepPromote, with{moved, replica(false, "a", "b"), wants("b")}, rebound(string(dr.ReasonRestoring))},
		{"a replica is promoted", dr.StepPromote, with{moved, replica(true, "a"), wants("a")}, rebound(annotated, string(DeleteClaim))},
	} {
		t.Run(c.name, func(t *testing.T) {
			v, goal := usual(c.step, append(c.changes, claimGone)...)
			NewWithT(t).Expect(play(v, goal)).To(Equal(c.want))
		})
	}
}

func TestSuperseded(t *testing.T) {
	type with = []change
	promoted := func(v *Volume, _ *Goal) { v.Annotations.Unwritten = orderEpoch }
	for _, c := range []struct {
		name    string
		step    dr.Step
		changes with
		want    bool
	}{
		{"a primary", dr.StepServe, nil, false},
		{"a draining primary", dr.StepDrain, nil, false},
		{"an old primary", dr.StepStandby, nil, true},
		{"a withdrawn promotion's target", dr.StepStandby, with{restored}, true},
		{"a parked volume", dr.StepStandby, with{parked}, false},
		{"an unprotected volume", dr.StepStandby, with{unprotected}, false},
		{"an old mirror under promotion", dr.StepPromote, nil, true},
		{"a restored mirror", dr.StepPromote, with{restored}, false},
		{"a restored shared volume", dr.StepPromote, with{shared, restored}, false},
		{"a drained mover volume under promotion", dr.StepPromote, with{moved, drained}, true},
		{"a promoted mover volume", dr.StepPromote, with{moved, promoted}, false},
	} {
		v, goal := usual(c.step, c.changes...)
		if v.Wanted = nil; v.Superseded(goal) != c.want {
			t.Errorf("%s: Superseded is %t", c.name, !c.want)
		}
	}
}

func TestAPodThatIsBeingDeletedIsNotRunning(t *testing.T) {
	g := NewWithT(t)
	v, _ := usual(dr.StepStandby)
	pods := []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Spec: corev1.PodSpec{Volumes: []corev1.Volume{
		{VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}},
	}}}}
	g.Expect(UseOf(v.Claim, pods, metav1.ObjectMeta{})).To(Equal(Use{Users: []string{"db"}, Running: true}))
	pods[0].DeletionTimestamp = &metav1.Time{Time: now}
	g.Expect(UseOf(v.Claim, pods, metav1.ObjectMeta{})).To(Equal(Use{Users: []string{"db"}}))
}
