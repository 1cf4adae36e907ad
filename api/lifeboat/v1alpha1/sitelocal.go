package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LabelSiteLocal marks an object that belongs to its cluster. A move never carries, overwrites or removes it.
const LabelSiteLocal = "lifeboat.io/site-local"

// SiteLocal reports whether an object has LabelSiteLocal with the value true.
func SiteLocal(object metav1.Object) bool {
	return hasLabel(object, LabelSiteLocal, "true")
}

// Stays reports whether a label keeps an object, or a PVC's data, on its cluster in a move.
func Stays(object metav1.Object) bool { return Excluded(object) || SiteLocal(object) }
