package v1alpha1

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Gap is something that a recovery point or a backup lacks, and that its owner may accept.
// +kubebuilder:validation:Enum=NotCrashConsistent;OwnersChanged
type Gap string

// The gaps.
const (
	// GapNotCrashConsistent means that the data is not known to be that of one instant.
	GapNotCrashConsistent Gap = "NotCrashConsistent"
	// GapOwnersChanged means that files come back with other owners than they had.
	GapOwnersChanged Gap = "OwnersChanged"
)

// Gaps are those that an owner has accepted.
// +kubebuilder:validation:MaxItems=8
// +listType=set
type Gaps []Gap

// Has reports whether the gap is accepted.
func (g Gaps) Has(gap Gap) bool { return slices.Contains(g, gap) }

const (
	// LabelExclude leaves an object out of recovery points and backups on purpose.
	LabelExclude = "lifeboat.io/exclude"
	// LabelVeleroExclude is Velero's label for that. LabelExclude with the value false overrides it.
	LabelVeleroExclude = "velero.io/exclude-from-backup"
)

// Excluded reports whether an object is left out for LabelExclude or LabelVeleroExclude.
func Excluded(object metav1.Object) bool {
	return hasLabel(object, LabelExclude, "true") || ExcludedForVelero(object)
}

// ExcludedForVelero reports whether an object is left out for LabelVeleroExclude alone.
func ExcludedForVelero(object metav1.Object) bool {
	return hasLabel(object, LabelVeleroExclude, "true") && !hasLabel(object, LabelExclude, "true") && !Included(object)
}

// Included reports whether an object has LabelExclude with the value false, so that Velero's exclusions don't apply to it.
func Included(object metav1.Object) bool { return hasLabel(object, LabelExclude, "false") }

func hasLabel(object metav1.Object, key, value string) bool {
	return strings.EqualFold(object.GetLabels()[key], value)
}
