package identity

import (
	"slices"
	"strings"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// OwnersChanged judges the warnings of the mover that restored a PVC: owners, modes, times, extended attributes and devices
// that it could not bring back. It returns the zero Condition if there are none, or if the gap is accepted.
func OwnersChanged(namespace, claim string, warnings []string, accept lifeboatv1.Gaps) conditions.Condition {
	warnings = slices.DeleteFunc(slices.Clone(warnings), func(warning string) bool { return warning == "" })
	if len(warnings) == 0 || accept.Has(lifeboatv1.GapOwnersChanged) {
		return conditions.Condition{}
	}
	return conditions.Stalled(dr.ReasonOwnersChanged, "PVC %s/%s has its data, but its mover %s. Annotate namespace %[1]s on this cluster with %[4]s=true "+
		"and use storage on which root may set them, give the files to the workload's user, or add %[5]s to spec.accept",
		namespace, claim, strings.Join(warnings, "; "), PrivilegedAnnotation, lifeboatv1.GapOwnersChanged)
}
