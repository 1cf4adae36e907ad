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
