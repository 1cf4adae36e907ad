// Package conditions says in a condition and an Event whether an object is usable.
package conditions

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

// maxNote is the longest text that the API server takes in an Event.
const maxNote = 1024

// Verdict is a condition without its type and times.
type Verdict struct {
	Status          metav1.ConditionStatus
	Reason, Message string
}

// True says that all is well.
func True(reason, format string, args ...any) Verdict {
	return Verdict{metav1.ConditionTrue, reason, fmt.Sprintf(format, args...)}
}

// False gives a cause and its cure.
func False(reason, format string, args ...any) Verdict {
	return Verdict{metav1.ConditionFalse, reason, fmt.Sprintf(format, args...)}
}

// Unknown says what is awaited.
func Unknown(reason, format string, args ...any) Verdict {
	return Verdict{metav1.ConditionUnknown, reason, fmt.Sprintf(format, args...)}
}

// Of returns the verdict that a condition holds, or the zero Verdict.
func Of(conditions []metav1.Condition, conditionType string) Verdict {
	if condition := meta.FindStatusCondition(conditions, conditionType); condition != nil {
		return Verdict{condition.Status, condition.Reason, condition.Message}
	}
	return Verdict{}
}

// IsTrue reports whether all is well.
func (v Verdict) IsTrue() bool { return v.Status == metav1.ConditionTrue }

// Set records the verdict on an object's generation among its conditions. The zero Verdict removes the condition.
func (v Verdict) Set(conditions *[]metav1.Condition, conditionType string, generation int64) {
	if v == (Verdict{}) {
		meta.RemoveStatusCondition(conditions, conditionType)
		return
	}
	meta.SetStatusCondition(conditions, metav1.Condition{
		Type: conditionType, Status: v.Status, Reason: v.Reason, Message: v.Message, ObservedGeneration: generation,
	})
}

// Publisher writes one controller's main condition.
type Publisher struct {
	client        client.Client
	recorder      events.EventRecorder
	conditionType string
}

// NewPublisher returns the Publisher of one type of condition.
func NewPublisher(mgr manager.Manager, conditionType string) Publisher {
	return Publisher{mgr.GetClient(), mgr.GetEventRecorder("lifeboat-hub"), conditionType}
}

// Publish sets the verdict in conditions, which are those of object. It stores
// the object's status if that differs from stored, under an optimistic lock,
// and records an Event if the verdict is news.
func (p Publisher) Publish(ctx context.Context, stored, object client.Object, conditions *[]metav1.Condition, v Verdict) error {
	news := Of(*conditions, p.conditionType) != v
	v.Set(conditions, p.conditionType, object.GetGeneration())
	if equality.Semantic.DeepEqual(stored, object) {
		return nil
	}
	if err := p.client.Status().Patch(ctx, object, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return client.IgnoreNotFound(err)
	}
	if news && v != (Verdict{}) {
		p.Announce(object, v)
	}
	return nil
}

// Announce records an Event, which is a warning if the verdict is False.
func (p Publisher) Announce(object client.Object, v Verdict) {
	eventType := corev1.EventTypeNormal
	if v.Status == metav1.ConditionFalse {
		eventType = corev1.EventTypeWarning
	}
	p.recorder.Eventf(object, nil, eventType, v.Reason, "Check", "%s", Clip(v.Message, maxNote))
}

// Clip shortens a message to a number of bytes, and splits no character.
func Clip(message string, most int) string {
	return strings.ToValidUTF8(message[:min(len(message), most)], "")
}
