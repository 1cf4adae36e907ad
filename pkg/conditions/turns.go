package conditions

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NewFaults compares the conditions of an object that were bad with those that are. It lists those that have turned bad or
// have another reason, each to be announced as a Warning. Conditions that say the same are listed once.
func NewFaults(before, after []metav1.Condition) (faults []Condition) {
	for _, condition := range after {
		fault := False(condition.Reason, "%s", condition.Message)
		if Of(before, condition.Type).Reason != condition.Reason && !slices.Contains(faults, fault) {
			faults = append(faults, fault)
		}
	}
	return faults
}
