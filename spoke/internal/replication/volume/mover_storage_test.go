package volume

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/datamover/moverlabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

func TestAnEphemeralVolumeIsNeitherProtectedNorMissed(t *testing.T) {
	g := NewWithT(t)
	for _, selector := range []map[string]string{nil, {"app": "other"}} {
		w := objectsWith(2)
		w.group.Spec.PVCSelector.MatchLabels, w.pvs = selector, nil
		for i := range w.claims {
			w.claims[i].OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "data", Controller: new(true)}}
		}
		w.claims[1].Status.Phase = corev1.ClaimPending
		g.Expect(w.otherPVNames()).To(BeEmpty())
		g.Expect(w.assemble()).To(BeZero())
	}
}

func TestAWaitingClaimFollowsTheClustersStorage(t *testing.T) {
	_, goal := usual(dr.StepStandby)
	plain := []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: "plain", Annotations: map[string]string{pvc.StandsInForAnnotation: "racks"}}}}
	pending := func(class string) *corev1.PersistentVolumeClaim {
		claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{UID: "waiting"}, Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: &class}}
		pvc.ExpectBlank(claim)
		return claim
	}
	for name, c := range map[string]struct {
		storage pvc.Storage
		claim   *corev1.PersistentVolumeClaim
		pv      *corev1.PersistentVolume
		want    Decision
	}{
		"there is none":               {want: Decision{Condition: conditions.Condition{Stalled: true}}},
		"there is none any more":      {claim: pending("racks"), want: Decision{Condition: conditions.Condition{Stalled: true}}},
		"a class stands in":           {storage: pvc.Storage{Classes: plain}, want: Decision{Move: CreateWaitingClaim}},
		"it is asked for":             {storage: pvc.Storage{Classes: plain}, claim: pending("plain"), want: Decision{Work: WorkRestore}},
		"a class stands in by now":    {storage: pvc.Storage{Classes: plain}, claim: pending("racks"), want: Decision{Move: DeleteClaim}},
		"it is being bound":           {storage: pvc.Storage{Classes: plain, Claimed: sets.New[types.UID]("waiting")}, claim: pending("racks"), want: Decision{Work: WorkRestore}},
		"it may hold another's files": {claim: pending("racks"), pv: &corev1.PersistentVolume{}, want: Decision{Work: WorkRestore}},
	} {
		v := &Volume{Name: "data", Claim: c.claim, PV: c.pv, Wanted: &recoverypoint.Volume{Method: dr.MethodMover, Claim: pending("racks"), Data: &trees("a")[0]}}
		Set{Volumes: []*Volume{v}}.chooseStorage(c.storage, "11")
		if got := v.Restore(goal); got.Move != c.want.Move || got.Work != c.want.Work || got.Condition.Stalled != c.want.Condition.Stalled {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestOnlyAClassOfItsDriverClonesAVolume(t *testing.T) {
	for provisioner, want := range map[string]string{"disks.example.com": "snapshots", "kubernetes.io/no-provisioner": ""} {
		w := objectsWith(1)
		w.snapshotClass = func(string) string { return "snapshots" }
		w.storageClasses = []storagev1.StorageClass{{ObjectMeta: metav1.ObjectMeta{Name: "racks"}, Provisioner: provisioner}}
		spec := &w.pvs["data-0"].Spec
		spec.StorageClassName, spec.CSI = "racks", &corev1.CSIPersistentVolumeSource{Driver: "disks.example.com"}
		NewWithT(t).Expect(w.assemble()).To(HaveField("Volumes", ConsistOf(HaveField("SnapshotClass", want))))
	}
}

func TestAHostPathIsReadOnlyWhereItsNodeIsCertain(t *testing.T) {
	g := NewWithT(t)
	v, _ := usual(dr.StepServe, moved)
	v.PV.Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}}
	cluster := fake.NewClientBuilder().Build()
	for i, want := range []OmegaMatcher{BeEmpty(), ContainSubstring("nodeAffinity")} {
		g.Expect(cluster.Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node-", i)}})).To(Succeed())
		g.Expect(Observer{Cache: cluster}.readStorage(t.Context(), Set{Volumes: []*Volume{v}}, "11")).To(Succeed())
		g.Expect(v.Unreadable()).To(want)
	}
}

func decide(step dr.Step, changes ...change) Decision {
	return phases(usual(step, append([]change{moved}, changes...)...))
}

func provisioned(v *Volume, _ *Goal) {
	v.PV.Annotations = map[string]string{"pv.kubernetes.io/provisioned-by": "driver"}
}

func TestAReplicaWithTheWrongOwnersIsWrittenAgain(t *testing.T) {
	g := NewWithT(t)
	root := func(v *Volume, _ *Goal) { v.Wanted.RunAs.Root = true }
	byRoot := func(v *Volume, _ *Goal) { v.Annotations.Replica.Writer = identity.RootWriter }
	for _, step := range []dr.Step{dr.StepStandby, dr.StepPromote} {
		g.Expect(decide(step, replica(true, "a"), wants("a"), root)).To(And(HaveField("Move", AnnotatePV), HaveField("Annotations.Replica", &Replica{})))
		g.Expect(decide(step, replica(false), wants("a"), root, moverWrote("a")).Work).To(Equal(WorkRestore), "another user's restore does not count")
	}
	g.Expect(decide(dr.StepStandby, replica(true, "a"), wants("a"), root, byRoot)).To(BeZero())
	g.Expect(decide(dr.StepStandby, replica(true, "a"), wants("b"), root, byRoot).Annotations.Replica).To(Equal(&Replica{Known: trees("a", "b"), Writer: identity.RootWriter}))

	imageUser := func(v *Volume, _ *Goal) { v.Wanted.RunAs.NonRoot, v.Wanted.Data.Owner.UID = true, 999 }
	g.Expect(decide(dr.StepStandby, replica(true, "a"), wants("a"), imageUser, provisioned).Move).To(Equal(DeleteClaim))
	named := func(v *Volume, _ *Goal) { v.Wanted.RunAs = identity.RunAs{User: new(int64(999))} }
	g.Expect(decide(dr.StepStandby, replica(true, "a"), wants("a"), named, provisioned)).To(BeZero())
	byThatUser := func(v *Volume, _ *Goal) {
		v.Annotations.Replica.Writer = identity.RunAs{User: new(int64(999))}.Writer(v.Wanted.Data.Owner)
	}
	g.Expect(decide(dr.StepStandby, replica(true, "a"), wants("a"), imageUser, provisioned, byThatUser)).To(BeZero(), "only one kubelet reported the user")
}

func TestOnlyAWaitingVolumeIsMadeAnewWhereItsWorkloadCanRun(t *testing.T) {
	g := NewWithT(t)
	stranded := func(v *Volume, _ *Goal) {
		v.Stranded, v.Wanted.Scheduling.NodeSelector = true, map[string]string{"pool": "db"}
	}
	held := func(step dr.Step, changes ...change) Move {
		return decide(step, append([]change{replica(true, "a"), wants("a"), stranded}, changes...)...).Move
	}
	g.Expect(held(dr.StepStandby, provisioned)).To(Equal(DeleteClaim))
	g.Expect(held(dr.StepStandby, provisioned, claimGone)).To(Equal(UnprotectWithPolicy))
	g.Expect(held(dr.StepStandby)).To(BeEmpty(), "it was made by hand")
	g.Expect(held(dr.StepStandby, provisioned, func(v *Volume, _ *Goal) { v.Annotations.ReinstateUntil = now })).To(BeEmpty(), "it has served here")
	g.Expect(held(dr.StepStandby, provisioned, func(v *Volume, _ *Goal) { v.Annotations.Scheduling = v.Wanted.Scheduling })).To(BeEmpty(), "that was tried")
	g.Expect(held(dr.StepPromote, provisioned)).To(Equal(AnnotatePV), "a failover takes what there is")
	v, _ := usual(dr.StepStandby, moved, wants("a"), stranded)
	g.Expect(v.Reachable().Condition.Message).To(ContainSubstring("PersistentVolume pv"))
}

func TestASecondPVCStaysOutOfAQuota(t *testing.T) {
	g := NewWithT(t)
	quota := func(_ *Volume, goal *Goal) { goal.Overflow = "agent" }
	away := func(v *Volume, _ *Goal) { v.Claim.Namespace = "agent" }
	g.Expect(decide(dr.StepDrain, deleted)).To(And(HaveField("Move", Reserve), HaveField("Claim.Namespace", "shop")))
	g.Expect(decide(dr.StepDrain, deleted, quota)).To(And(HaveField("Move", Reserve), HaveField("Claim.Namespace", "agent")))

	g.Expect(decide(dr.StepStandby, replica(true, "a"), wants("a"), quota, away).Move).To(Equal(DeleteClaim))
	g.Expect(decide(dr.StepStandby, replica(true, "a"), wants("a"), quota, away, moving).Condition.Reason).To(BeEquivalentTo(dr.ReasonWaitingForPods))
	g.Expect(decide(dr.StepStandby, replica(true, "a"), wants("a"), quota, claimGone)).To(And(HaveField("Move", Reserve), HaveField("Claim.Namespace", "shop")))

	v, goal := usual(dr.StepDrain, moved)
	v.Annotations.Claim.Spec.Resources.Requests = corev1.ResourceList{}
	g.Expect(moverlabels.NamespaceOf(v.newClaim(goal, types.NamespacedName{Namespace: "agent", Name: "aside"}))).To(Equal("shop"))
}

func TestAMoverOnAnAliasUsesTheClaim(t *testing.T) {
	g := NewWithT(t)
	v, _ := usual(dr.StepDrain)
	pods := []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{
		Namespace: "agent", Labels: map[string]string{moverlabels.NamespaceLabel: "shop"}, Annotations: map[string]string{"lifeboat.io/for-claim": "data"},
	}}}
	g.Expect(UseOf(v.Claim, pods, metav1.ObjectMeta{})).To(Equal(Use{Moving: true}))
	pods[0].Status.Phase = corev1.PodSucceeded
	g.Expect(UseOf(v.Claim, pods, metav1.ObjectMeta{})).To(BeZero())
}

func TestAPodThatSaysLessDoesNotReplaceTheNotedIdentity(t *testing.T) {
	g := NewWithT(t)
	seen := func(step dr.Step, phase corev1.PodPhase, readOnly bool) bool {
		v, _ := usual(step, moved)
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop"}, Status: corev1.PodStatus{Phase: phase}, Spec: corev1.PodSpec{
			NodeName: "a", SecurityContext: &corev1.PodSecurityContext{RunAsUser: new(int64(101))},
			Containers: []corev1.Container{{VolumeMounts: []corev1.VolumeMount{{Name: "v", ReadOnly: readOnly}}}},
			Volumes:    []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}},
		}}
		v.Annotations.RunAs, v.Use = identity.RunAs{Root: true}, UseOf(v.Claim, []corev1.Pod{pod}, metav1.ObjectMeta{})
		v.preferRecordedIdentity(step)
		return !v.RunAs.Root
	}
	g.Expect(seen(dr.StepServe, corev1.PodRunning, false)).To(BeTrue())
	g.Expect(seen(dr.StepServe, corev1.PodRunning, true)).To(BeFalse())
	g.Expect(seen(dr.StepServe, corev1.PodPending, false)).To(BeFalse())
	g.Expect(seen(dr.StepDrain, corev1.PodRunning, false)).To(BeFalse())
}
