package pvc

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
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
