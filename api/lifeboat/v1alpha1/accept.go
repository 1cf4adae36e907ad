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

// LabelExclude leaves an object out of recovery points and backups on purpose.
const LabelExclude = "lifeboat.io/exclude"

// Excluded reports whether an object has LabelExclude with the value true.
func Excluded(object metav1.Object) bool {
	return strings.EqualFold(object.GetLabels()[LabelExclude], "true")
}
