package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Older settles which of two objects came first, and so keeps a PVC that both select.
func Older(a, b metav1.Object) bool {
	if createdA, createdB := a.GetCreationTimestamp(), b.GetCreationTimestamp(); !createdA.Equal(&createdB) {
		return createdA.Before(&createdB)
	}
	return a.GetName() < b.GetName()
}
