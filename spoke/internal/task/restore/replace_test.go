package restore

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	storagehelpers "k8s.io/component-helpers/storage/volume"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/replication/volume"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/backuprecord"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/snapshot"
)

func TestWhichPVCsCanBeReplaced(t *testing.T) {
	for want, change := range map[string]func(*replacement){
		"":                    func(*replacement) {},
		"missing":             func(r *replacement) { r.saved.Data = nil },
		"lifeboat rollback":   func(r *replacement) { r.claim.Finalizers = []string{volume.Finalizer} },
		"DRPlacementControl":  func(r *replacement) { r.pv.Labels = map[string]string{volume.LineageLabel: "1"} },
		"being deleted":       func(r *replacement) { r.claim.DeletionTimestamp = new(metav1.Now()) },
		"a VolumeReplication": func(r *replacement) { r.claim.Finalizers = []string{"replication.storage.openshift.io/pvc-protection"} },
		"not bound":           func(r *replacement) { r.claim.Status.Phase = corev1.ClaimPending },
		"could not be saved":  func(r *replacement) { r.claim.Labels = map[string]string{lifeboatv1.LabelExclude: "true"} },
		"made by hand":        func(r *replacement) { r.pv.Annotations = nil },
		"another volumeMode":  func(r *replacement) { r.saved.Data.Block = true },
	} {
		r := &replacement{saved: &backuprecord.Volume{Data: &snapshot.Snapshot{}}, claim: &corev1.PersistentVolumeClaim{}, pv: &corev1.PersistentVolume{}}
		r.claim.Finalizers, r.claim.Status.Phase = []string{volume.InUseFinalizer}, corev1.ClaimBound
		r.pv.Annotations = map[string]string{storagehelpers.AnnDynamicallyProvisioned: "driver"}
		change(r)
		matcher := MatchError(ContainSubstring(want))
		if want == "" {
			matcher = Succeed()
		}
		NewWithT(t).Expect(irreplaceable(r.saved, r.claim, r.pv)).To(matcher, want)
	}
}

func TestTheOldPVCGoesOnlyOnceItsNameHasTheNewVolume(t *testing.T) {
	claim := func(name string, uid types.UID, volume string) *corev1.PersistentVolumeClaim {
		c := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, UID: uid}}
		if c.Spec.VolumeName = volume; volume != "" {
			c.Status.Phase = corev1.ClaimBound
		}
		return c
	}
	pv := func(name string, uid types.UID, phase corev1.PersistentVolumePhase) *corev1.PersistentVolume {
		v := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "new"}}
		v.Spec.ClaimRef, v.Status.Phase = &corev1.ObjectReference{Namespace: "shop", Name: name, UID: uid}, phase
		return v
	}
	h, old := handover{Claim: claim("data", "", ""), Replaces: "old"}, claim("data", "old", "former")
	for name, test := range map[string]struct {
		pv               *corev1.PersistentVolume
		temporary, claim *corev1.PersistentVolumeClaim
		want             pvc.Step
	}{
		"staged":                   {pv("staged", "s", corev1.VolumeBound), claim("staged", "s", "new"), old, pvc.DeleteOldClaim},
		"released":                 {pv("staged", "s", corev1.VolumeReleased), nil, old, pvc.ReserveVolume},
		"the binder lags":          {pv("data", "", corev1.VolumeReleased), nil, old, pvc.AwaitFree},
		"reserved":                 {pv("data", "", corev1.VolumeAvailable), nil, old, deleteReplaced},
		"the old one has gone":     {pv("data", "", corev1.VolumeAvailable), nil, nil, pvc.CreateClaim},
		"GitOps was first":         {pv("data", "", corev1.VolumeAvailable), nil, claim("data", "n", ""), pvc.TouchClaim},
		"the new one was deleted":  {pv("data", "n", corev1.VolumeReleased), nil, nil, pvc.ReserveVolume},
		"bound":                    {pv("data", "n", corev1.VolumeBound), nil, claim("data", "n", "new"), pvc.Bound},
		"a blank one has the name": {pv("data", "", corev1.VolumeAvailable), nil, claim("data", "n", "blank"), ""},
	} {
		if step, err := h.next(test.pv, test.temporary, test.claim, time.Now()); step != test.want || (err != nil) != (test.want == "") {
			t.Errorf("%s: got %q and %v, want %q", name, step, err, test.want)
		}
	}
}
