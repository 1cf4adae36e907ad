package manager

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// stripUnused removes managed fields before an object is cached. From metadata-only objects it also removes kubectl's
// last-applied annotation, which would hold a copy of a Secret's data.
func stripUnused(in any) (any, error) {
	if object, ok := in.(metav1.Object); ok && object.GetManagedFields() != nil {
		object.SetManagedFields(nil)
	}
	if partial, ok := in.(*metav1.PartialObjectMetadata); ok {
		delete(partial.Annotations, "kubectl.kubernetes.io/last-applied-configuration")
	}
	return in, nil
}
