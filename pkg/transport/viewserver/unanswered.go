package viewserver

import (
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
)

// answerPatience is how long a view goes without showing an order that has no answer yet. The hub
// knows what it sent, and to it the delay is that of a slow link.
const answerPatience = 15 * time.Second

// unanswered reports whether all that a view lacks is a new spec, to which the object's controller has yet to reply.
func unanswered(view *viewv1.ManagedClusterView, shown, object *unstructured.Unstructured) bool {
	if shown == nil || object == nil || !meta.IsStatusConditionTrue(view.Status.Conditions, viewv1.ConditionExists) {
		return false
	}
	observed, replies, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration")
	return replies && observed < object.GetGeneration() && object.GetUID() == shown.GetUID() && object.GetDeletionTimestamp() == nil &&
		reflect.DeepEqual(object.Object["status"], shown.Object["status"])
}
