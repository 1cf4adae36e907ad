package pvc

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestRebind(t *testing.T) {
	now := time.Unix(1e9, 0)
	volume := func(claim string, uid types.UID, phase corev1.PersistentVolumePhase) *corev1.PersistentVolume {
		return &corev1.PersistentVolume{
			Spec:   corev1.PersistentVolumeSpec{ClaimRef: &corev1.ObjectReference{Namespace: "shop", Name: claim, UID: uid}},
			Status: corev1.PersistentVolumeStatus{Phase: phase},
		}
	}
	claim := func(name string, phase corev1.PersistentVolumeClaimPhase, age, sinceTouch time.Duration) *corev1.PersistentVolumeClaim {
		made := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, CreationTimestamp: metav1.NewTime(now.Add(-age))}}
		made.Status.Phase = phase
		Touch(made, now.Add(-sinceTouch))
		return made
	}
	terminating := claim("old", corev1.ClaimBound, 0, 0)
	terminating.DeletionTimestamp = &metav1.Time{Time: now}
	inUse, reserved := volume("old", "1", corev1.VolumeBound), volume("new", "", corev1.VolumeAvailable)
	for name, c := range map[string]struct {
		pv      *corev1.PersistentVolume
		claim   *corev1.PersistentVolumeClaim
		want    Step
		recheck time.Duration
	}{
		"the old PVC has it":                 {inUse, claim("old", corev1.ClaimBound, 0, 0), DeleteOldClaim, 0},
		"the old PVC is terminating":         {inUse, terminating, AwaitFree, 0},
		"only the cache says that it's gone": {inUse, nil, AwaitFree, 0},
		"it is released":                     {volume("old", "1", corev1.VolumeReleased), nil, ReserveVolume, 0},
		"an earlier PVC had the new name":    {volume("new", "1", corev1.VolumeReleased), nil, ReserveVolume, 0},
		"it is reserved for another":         {volume("other", "", corev1.VolumeAvailable), nil, ReserveVolume, 0},
		"the binder has not seen it":         {volume("new", "", corev1.VolumeReleased), nil, AwaitFree, 0},
		"it is reserved":                     {reserved, nil, CreateClaim, 0},
		"the PVC is new":                     {reserved, claim("new", corev1.ClaimPending, 0, 0), AwaitBinding, BinderTimeout},
		"the PVC is stuck":                   {reserved, claim("new", corev1.ClaimPending, BinderTimeout, BinderTimeout), TouchClaim, 0},
		"the PVC has long been stuck":        {reserved, claim("new", corev1.ClaimPending, 11*time.Second, 0), AwaitBinding, 10 * time.Second},
		"it is bound":                        {volume("new", "2", corev1.VolumeBound), claim("new", corev1.ClaimBound, 0, 0), Bound, 0},
	} {
		if got, recheck := Rebind(c.pv, c.claim, types.NamespacedName{Namespace: "shop", Name: "new"}, now); got != c.want || recheck != c.recheck {
			t.Errorf("%s: got %q and %s, want %q and %s", name, got, recheck, c.want, c.recheck)
		}
	}
}
