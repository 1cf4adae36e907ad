package v1alpha1

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LabelSiteLocal marks an object that belongs to its cluster. A move never carries, overwrites or removes it.
const LabelSiteLocal = "lifeboat.io/site-local"

// SiteLocal reports whether an object has LabelSiteLocal with the value true.
func SiteLocal(object metav1.Object) bool {
	return strings.EqualFold(object.GetLabels()[LabelSiteLocal], "true")
}
