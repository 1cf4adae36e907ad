package pvc

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// touchedAnnotation holds when a pending PVC was last changed in order to wake Kubernetes' binder.
	touchedAnnotation = "lifeboat.io/touched"
	// BinderTimeout is how long a PVC may stay Pending before it is touched. The binder
	// itself retries a write that lost a conflict only after 15 s.
	BinderTimeout = 250 * time.Millisecond
)

// Step is the next thing to do, or to wait for, to bind a PV to a PVC of another name.
type Step string

// The steps, in the order in which they usually come.
const (
	DeleteOldClaim Step = "delete the old PVC"
	AwaitFree      Step = "wait for the PV to be free"
	ReserveVolume  Step = "reserve the PV"
	CreateClaim    Step = "create the PVC"
	AwaitBinding   Step = "wait for the PVC to bind"
	TouchClaim     Step = "touch the PVC"
	Bound          Step = "bound"
)

// Rebind returns the next step towards a PV that is bound to the PVC named target. Claim is the PVC that has the
// PV now, or nil. The PV's reclaim policy must be Retain, or deleting that PVC would delete the data.
// With AwaitBinding, recheck says when to ask again.
func Rebind(pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim, target types.NamespacedName, now time.Time) (step Step, recheck time.Duration) {
	ref, phase, reserved := pv.Spec.ClaimRef, pv.Status.Phase, Reserved(pv, target)
	switch {
	case claim != nil && claim.Namespace == target.Namespace && claim.Name == target.Name:
		return Binding(claim, now)
	case claim != nil && claim.DeletionTimestamp == nil:
		return DeleteOldClaim, 0
	case claim != nil:
		return AwaitFree, 0
	// The PVC is created only once the binder has seen the reservation, so that the two don't race.
	case reserved && phase == corev1.VolumeAvailable:
		return CreateClaim, 0
	// Only the phase Released proves that the old PVC is gone, since the caller's cache may lag.
	case !reserved && (phase == corev1.VolumeReleased || ref == nil || ref.UID == ""):
		return ReserveVolume, 0
	default:
		return AwaitFree, 0
	}
}

// Binding returns Bound, AwaitBinding or TouchClaim for a PVC that exists. The wait between
// touches grows with the PVC's age.
func Binding(claim *corev1.PersistentVolumeClaim, now time.Time) (step Step, recheck time.Duration) {
	if claim.Status.Phase == corev1.ClaimBound {
		return Bound, 0
	}
	touched, _ := time.Parse(time.RFC3339Nano, claim.Annotations[touchedAnnotation])
	timeout := max(BinderTimeout, touched.Sub(claim.CreationTimestamp.Add(time.Second)))
	if left := touched.Add(timeout).Sub(now); left > 0 {
		return AwaitBinding, left
	}
	return TouchClaim, 0
}

// Reserved reports whether the PV waits for a PVC of that name.
func Reserved(pv *corev1.PersistentVolume, claim types.NamespacedName) bool {
	ref := pv.Spec.ClaimRef
	return ref != nil && ref.Namespace == claim.Namespace && ref.Name == claim.Name && ref.UID == ""
}

// Reserve changes the PV so that only a PVC of that name can bind to it.
func Reserve(pv *corev1.PersistentVolume, claim types.NamespacedName) {
	pv.Spec.ClaimRef = &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name}
}

// Pin changes a PVC that is about to be created so that it binds only to the PV.
func Pin(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) {
	claim.Spec.VolumeName, claim.Spec.StorageClassName = pv.Name, new(pv.Spec.StorageClassName)
	claim.Spec.VolumeAttributesClassName = pv.Spec.VolumeAttributesClassName
}

// Touch changes the PVC so that writing it wakes the binder.
func Touch(claim *corev1.PersistentVolumeClaim, now time.Time) {
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, touchedAnnotation, now.UTC().Format(time.RFC3339Nano))
}

// Alias describes a temporary second PV for the original's disk, and a PVC for it. The PV has the
// policy Retain and no provisioner's annotation, so deleting the two has no effect on the disk.
func Alias(original *corev1.PersistentVolume, pvMeta, claimMeta metav1.ObjectMeta) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	pv := &corev1.PersistentVolume{ObjectMeta: pvMeta, Spec: *original.Spec.DeepCopy()}
	pv.Spec.PersistentVolumeReclaimPolicy, pv.Spec.VolumeAttributesClassName = corev1.PersistentVolumeReclaimRetain, nil
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: claimMeta, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: pv.Spec.AccessModes, VolumeMode: pv.Spec.VolumeMode,
		Resources: corev1.VolumeResourceRequirements{Requests: pv.Spec.Capacity.DeepCopy()},
	}}
	Reserve(pv, client.ObjectKeyFromObject(claim))
	Pin(claim, pv)
	return pv, claim
}
