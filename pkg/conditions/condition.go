// Package conditions has the one type in which controllers say whether something holds, and why not.
package conditions

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition is a metav1.Condition without its type and times. The zero value says
// nothing, so cmp.Or picks the first of several checks that found something.
type Condition struct {
	Status          metav1.ConditionStatus
	Reason, Message string
	// Stalled means that time alone will not help: something must be fixed. It is not stored.
	Stalled bool
}

// True says that all is well.
func True[R ~string](reason R, format string, args ...any) Condition {
	return Condition{Status: metav1.ConditionTrue, Reason: string(reason), Message: fmt.Sprintf(format, args...)}
}

// False says what does not hold, and why.
func False[R ~string](reason R, format string, args ...any) Condition {
	return Condition{Status: metav1.ConditionFalse, Reason: string(reason), Message: fmt.Sprintf(format, args...)}
}

// Stalled is False for a cause that does not pass by itself. Its message names the remedy.
func Stalled[R ~string](reason R, format string, args ...any) Condition {
	condition := False(reason, format, args...)
	condition.Stalled = true
	return condition
}

// Unknown says which answer is awaited.
func Unknown[R ~string](reason R, format string, args ...any) Condition {
	return Condition{Status: metav1.ConditionUnknown, Reason: string(reason), Message: fmt.Sprintf(format, args...)}
}

// Of returns the stored condition of a type, or the zero Condition.
func Of(conditions []metav1.Condition, conditionType string) Condition {
	if condition := meta.FindStatusCondition(conditions, conditionType); condition != nil {
		return Condition{Status: condition.Status, Reason: condition.Reason, Message: condition.Message}
	}
	return Condition{}
}

// IsZero reports whether the condition says nothing.
func (c Condition) IsZero() bool { return c == Condition{} }

// IsTrue reports whether all is well.
func (c Condition) IsTrue() bool { return c.Status == metav1.ConditionTrue }

// Same reports whether two conditions would be stored alike.
func (c Condition) Same(other Condition) bool {
	c.Stalled = other.Stalled
	return c == other
}

// Set records the condition for an object's generation. The zero Condition removes it.
func (c Condition) Set(conditions *[]metav1.Condition, conditionType string, generation int64) {
	if c.IsZero() {
		meta.RemoveStatusCondition(conditions, conditionType)
		return
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: conditionType, Status: c.Status, Reason: c.Reason, Message: c.Message, ObservedGeneration: generation,
	})
}

// Error is an error whose kind is known: it waits for something, or it is stalled. Any other error is transient.
type Error struct {
	Condition Condition
	Cause     error
}

// WaitingError is an error that passes by itself.
func WaitingError[R ~string](reason R, cause error) error {
	return &Error{False(reason, "%s", OneLine(cause.Error())), cause}
}

// StalledError is an error that lasts until something is fixed.
func StalledError[R ~string](reason R, cause error) error {
	return &Error{Stalled(reason, "%s", OneLine(cause.Error())), cause}
}

func (e *Error) Error() string { return e.Condition.Message }

func (e *Error) Unwrap() error { return e.Cause }
