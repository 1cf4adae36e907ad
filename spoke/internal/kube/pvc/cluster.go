package pvc

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch

// blankAnnotation is on a PVC that was made to be overwritten. It is taken off once a hand-made volume has been found empty.
const blankAnnotation = "lifeboat.io/expects-blank"

// Read lists the cluster's StorageClasses and free PVs.
func Read(ctx context.Context, reader client.Reader) (Storage, error) {
	var (
		classes storagev1.StorageClassList
		pvs     corev1.PersistentVolumeList
		nodes   corev1.NodeList
		s       = Storage{Claimed: sets.New[types.UID]()}
	)
	err := errors.Join(reader.List(ctx, &classes, client.UnsafeDisableDeepCopy), reader.List(ctx, &pvs, client.UnsafeDisableDeepCopy))
	for i := range pvs.Items {
		if pv := &pvs.Items[i]; pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.UID != "" {
			s.Claimed.Insert(pv.Spec.ClaimRef.UID)
		} else if pv.Spec.ClaimRef == nil || !inHandover(pv) {
			s.Volumes = append(s.Volumes, *pv)
		}
	}
	if err == nil && len(s.Volumes) > 0 {
		err = reader.List(ctx, &nodes, client.UnsafeDisableDeepCopy)
	}
	if err != nil {
		return Storage{}, fmt.Errorf("listing the cluster's storage: %w", err)
	}
	s.Classes, s.Nodes = classes.Items, nodes.Items
	return s, nil
}

// inHandover reports whether the agent reserved the PV, which then holds data and is not free.
func inHandover(pv *corev1.PersistentVolume) bool {
	for key := range pv.Labels {
		if strings.HasPrefix(key, "lifeboat.io/") {
			return true
		}
	}
	return false
}

// Ambiguous reports whether the PV is PerNode on a cluster with several nodes.
func Ambiguous(ctx context.Context, reader client.Reader, pv *corev1.PersistentVolume) (bool, error) {
	if !PerNode(pv) {
		return false, nil
	}
	var nodes corev1.NodeList
	if err := reader.List(ctx, &nodes, client.UnsafeDisableDeepCopy); err != nil {
		return false, fmt.Errorf("listing nodes: %w", err)
	}
	return len(nodes.Items) > 1, nil
}

// Create makes the chosen PVC, after passing on to it a reservation that was made for the application's.
func (c Choice) Create(ctx context.Context, writer client.Writer) error {
	if pv := c.Volume; pv != nil && pv.Spec.ClaimRef != nil && pv.Spec.ClaimRef.Name != c.Claim.Name {
		reserved := pv.DeepCopy()
		reserved.Spec.ClaimRef.Name = c.Claim.Name
		if err := writer.Patch(ctx, reserved, client.MergeFromWithOptions(pv, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
	}
	return writer.Create(ctx, c.Claim)
}

// ExpectBlank notes on a new PVC that a mover must find its volume empty before it writes.
func ExpectBlank(claim *corev1.PersistentVolumeClaim) {
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, blankAnnotation, "true")
}

// Unchecked reports whether a PVC that is to be overwritten may lead to someone else's files. The PV is nil until it is bound.
func Unchecked(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) bool {
	// A PV that a person reserved anew looks provisioned, but no provisioner was asked for it.
	provisioned := pv != nil && MadeForClaim(pv) && metav1.HasAnnotation(claim.ObjectMeta, volume.AnnStorageProvisioner)
	return metav1.HasAnnotation(claim.ObjectMeta, blankAnnotation) && !provisioned
}

// MarkChecked notes on the PVC that its volume was found empty.
func MarkChecked(claim *corev1.PersistentVolumeClaim) { delete(claim.Annotations, blankAnnotation) }
