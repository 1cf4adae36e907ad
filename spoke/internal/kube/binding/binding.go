// Package binding gives a disk a second PV and PVC, and waits for PVCs to be bound.
package binding

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/pvc"
)

// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=create;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=patch

// touchAfter is how long a PVC may stay Pending before it is first changed to wake Kubernetes' binder.
const touchAfter = time.Second

// ErrDeleted means that a PVC was deleted before it was bound.
var ErrDeleted = errors.New("the PVC was deleted before it was bound")

// Alias describes a temporary second PV for the original's disk, and a PVC for it. The PV has the
// policy Retain and no provisioner's annotation, so deleting the two has no effect on the disk.
func Alias(original *corev1.PersistentVolume, pvMeta, claimMeta metav1.ObjectMeta) (*corev1.PersistentVolume, *corev1.PersistentVolumeClaim) {
	pv := &corev1.PersistentVolume{ObjectMeta: pvMeta, Spec: *original.Spec.DeepCopy()}
	pv.Spec.PersistentVolumeReclaimPolicy, pv.Spec.VolumeAttributesClassName = corev1.PersistentVolumeReclaimRetain, nil
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: claimMeta, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: pv.Spec.AccessModes, VolumeMode: pv.Spec.VolumeMode,
		Resources: corev1.VolumeResourceRequirements{Requests: pv.Spec.Capacity.DeepCopy()},
	}}
	pvc.Reserve(pv, client.ObjectKeyFromObject(claim))
	pvc.Pin(claim, pv)
	return pv, claim
}

// Waiter polls objects until they reach a state or the context ends.
type Waiter struct {
	Client client.Writer
	// Get must not report an object as missing only because a cache lags.
	Get      func(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error
	Interval time.Duration
}

// CreateBound creates a PV and its PVC, and waits until they are bound. The PVC is created only once the
// binder has seen the PV. Otherwise the binder may lose a conflict, which it retries only after 15 s.
func (w Waiter) CreateBound(ctx context.Context, pv *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) error {
	if err := w.CreateUntil(ctx, pv, func() (bool, error) { return pv.Status.Phase == corev1.VolumeAvailable, nil }); err != nil {
		return err
	}
	if err := w.Client.Create(ctx, claim); err != nil {
		return err
	}
	return w.Bound(ctx, claim)
}

// Bound waits until a PVC is bound.
func (w Waiter) Bound(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	since, pause := time.Now(), touchAfter
	return w.until(ctx, claim, func() (bool, error) {
		if claim.DeletionTimestamp != nil {
			return false, ErrDeleted
		}
		if claim.Status.Phase != corev1.ClaimBound && time.Since(since) > pause {
			patch := client.MergeFrom(claim.DeepCopy())
			since, pause = time.Now(), 2*pause
			pvc.Touch(claim, since)
			_ = w.Client.Patch(ctx, claim, patch) // It only saves time: the binder also retries by itself.
		}
		return claim.Status.Phase == corev1.ClaimBound, nil
	})
}

// CreateUntil creates an object, and keeps it up to date until done holds.
func (w Waiter) CreateUntil(ctx context.Context, object client.Object, done func() (bool, error)) error {
	if err := w.Client.Create(ctx, object); err != nil {
		return err
	}
	return w.until(ctx, object, done)
}

// until retries a failed read, unless the object is gone.
func (w Waiter) until(ctx context.Context, object client.Object, done func() (bool, error)) error {
	return wait.PollUntilContextCancel(ctx, w.Interval, true, func(ctx context.Context) (bool, error) {
		if err := w.Get(ctx, client.ObjectKeyFromObject(object), object); apierrors.IsNotFound(err) {
			return false, err
		} else if err != nil {
			return false, nil
		}
		return done()
	})
}
