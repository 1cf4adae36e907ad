package pvc

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrNoStorage means that a workload's pods would get no volume.
var ErrNoStorage = errors.New("this cluster has no storage for it")

// BindsOnUse reports whether the PVC gets its volume only once a pod needs it. The class may be nil.
func BindsOnUse(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) bool {
	return claim.Spec.VolumeName == "" && class != nil && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
}

// Stalled says why a PVC that has been pending for a while will get no volume. It is nil while a
// provisioner is at work on one, which may take long, or the scheduler has yet to pick a node.
func Stalled(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, events []corev1.Event) error {
	switch {
	case claim.Spec.VolumeName != "":
		return fmt.Errorf("it is not bound to PersistentVolume %s: see whether another PVC has taken that", claim.Spec.VolumeName)
	case !Provisions(class) || claim.Spec.Selector != nil:
		return fmt.Errorf("no free PersistentVolume of StorageClass %q fits it on a node where it is needed: make an empty one", Class(claim))
	case BindsOnUse(claim, class) && claim.Annotations[volume.AnnSelectedNode] == "":
		return nil
	}
	begun := false
	for _, event := range events {
		// A call that timed out goes on in the storage, and the next one picks up its result.
		slow := slices.ContainsFunc([]string{"DeadlineExceeded", "deadline exceeded", "Aborted"}, func(code string) bool { return strings.Contains(event.Message, code) })
		if event.Reason == "ProvisioningFailed" && !slow {
			return fmt.Errorf("StorageClass %q cannot provision a PersistentVolume for it: %s", class.Name, event.Message)
		}
		begun = begun || strings.HasPrefix(event.Reason, "Provisioning")
	}
	if begun {
		return nil
	}
	return fmt.Errorf("provisioner %s of StorageClass %q has not begun to make a PersistentVolume for it: start that, or use another class", class.Provisioner, class.Name)
}

// +kubebuilder:rbac:groups="",resources=persistentvolumes,verbs=create;delete
// +kubebuilder:rbac:groups="",resources=persistentvolumeclaims,verbs=patch

// touchAfter is how long a PVC may stay Pending before it is first changed to wake Kubernetes' binder.
const touchAfter = time.Second

// ErrDeleted means that a PVC was deleted before it was bound.
var ErrDeleted = errors.New("the PVC was deleted before it was bound")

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
			Touch(claim, since)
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
