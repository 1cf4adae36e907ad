package volume

import corev1 "k8s.io/api/core/v1"

// Successor returns the PVC that takes a claim's place on the same cluster, with another volume.
func Successor(claim *corev1.PersistentVolumeClaim) *corev1.PersistentVolumeClaim {
	successor := portableClaim(claim)
	successor.OwnerReferences, successor.ManagedFields = claim.OwnerReferences, claim.ManagedFields
	return successor
}
