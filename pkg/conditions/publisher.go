package conditions

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Hub is the component that the hub manager's Events come from.
const Hub = "lifeboat-hub"

// MaxEventNote is the longest text that the API server takes in an Event.
const MaxEventNote = 1024

// Publisher writes one controller's main condition.
type Publisher struct {
	client        client.Client
	recorder      events.EventRecorder
	conditionType string
}

// NewPublisher returns the Publisher of one type of condition.
func NewPublisher(mgr manager.Manager, conditionType string) Publisher {
	return Publisher{mgr.GetClient(), mgr.GetEventRecorder(Hub), conditionType}
}

// Publish sets the condition in conditions, which are those of object. It stores
// the object's status if that differs from stored, under an optimistic lock,
// and records an Event if the condition has changed.
func (p Publisher) Publish(ctx context.Context, stored, object client.Object, conditions *[]metav1.Condition, v Condition) error {
	changed := !Of(*conditions, p.conditionType).Same(v)
	v.Set(conditions, p.conditionType, object.GetGeneration())
	if equality.Semantic.DeepEqual(stored, object) {
		return nil
	}
	if err := p.client.Status().Patch(ctx, object, client.MergeFromWithOptions(stored, client.MergeFromWithOptimisticLock{})); err != nil {
		return client.IgnoreNotFound(err)
	}
	if changed && !v.IsZero() {
		p.Announce(object, v)
	}
	return nil
}

// Announce records an Event, which is a warning if the condition is False.
func (p Publisher) Announce(object client.Object, v Condition) { Announce(p.recorder, object, v) }

// AnnounceFaults records a Warning if the Publisher's condition has turned False, or is so for a new reason. It is
// for a controller that stores the status itself.
func (p Publisher) AnnounceFaults(object client.Object, before, after []metav1.Condition) {
	bad := func(all []metav1.Condition) []metav1.Condition {
		return slices.DeleteFunc(slices.Clone(all), func(c metav1.Condition) bool { return c.Type != p.conditionType || c.Status != metav1.ConditionFalse })
	}
	for _, fault := range NewFaults(bad(before), bad(after)) {
		p.Announce(object, fault)
	}
}

// Announce records an Event, which is a warning if the condition is False.
func Announce(recorder events.EventRecorder, object client.Object, v Condition) {
	eventType := corev1.EventTypeNormal
	if v.Status == metav1.ConditionFalse {
		eventType = corev1.EventTypeWarning
	}
	recorder.Eventf(object, nil, eventType, v.Reason, "Check", "%s", Clip(v.Message, MaxEventNote))
}

// Clip shortens a message to a number of bytes, and splits no character. It takes out the middle, since a message
// begins with what failed, and ends with the cause or the remedy.
func Clip(message string, most int) string {
	const gap = " … "
	if len(message) > most {
		half := max(most-len(gap), 0) / 2
		message = message[:half] + gap + message[len(message)-half:]
	}
	return strings.ToValidUTF8(message, "")
}

// OneLine separates by semicolons what errors.Join has put on several lines. Tables would show each line break as an escape.
func OneLine(message string) string { return strings.ReplaceAll(message, "\n", "; ") }
