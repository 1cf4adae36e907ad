package viewserver

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
	"github.com/lifeboat-dr/lifeboat/pkg/controller"
)

// shown returns the object in the view's result, or nil.
func shown(view *viewv1.ManagedClusterView) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if object.UnmarshalJSON(view.Status.Result.Raw) != nil {
		return nil
	}
	return object
}

// isNotOlder reports whether the cached object is provably at least as new as the one in the view. Either may be nil. If not,
// the caller must read from the API server.
func isNotOlder(shown, watched *unstructured.Unstructured) bool {
	if shown == nil || watched == nil {
		return shown == watched
	}
	return shown.GetUID() == watched.GetUID() && controller.Reached(watched, shown.GetResourceVersion())
}

// show stores the object as the view's result, or records its absence if it is nil. Absence counts as a successful read, so
// that an error is never mistaken for it.
func show(view *viewv1.ManagedClusterView, old, object *unstructured.Unstructured) (err error) {
	// ACM's server reports a missing object as a failure.
	if agreed := setByOtherServer(view, metav1.ConditionTrue) || (object == nil && setByOtherServer(view, metav1.ConditionFalse)); !agreed {
		conditions.True(viewv1.ReasonProcessing, "The object is watched").Set(&view.Status.Conditions, viewv1.ConditionProcessing, view.Generation)
	}
	if object == nil {
		conditions.False(viewv1.ReasonNotFound, "The cluster has no such object").Set(&view.Status.Conditions, viewv1.ConditionExists, view.Generation)
		view.Status.Result = runtime.RawExtension{}
		return nil
	}
	conditions.True(viewv1.ReasonFound, foundAt, object.GetResourceVersion()).Set(&view.Status.Conditions, viewv1.ConditionExists, view.Generation)
	if old == nil || old.GetUID() != object.GetUID() || old.GetResourceVersion() != object.GetResourceVersion() {
		view.Status.Result.Raw, err = object.MarshalJSON()
	}
	return err
}

func showFailure(view *viewv1.ManagedClusterView, reason string, err error) {
	if !setByOtherServer(view, metav1.ConditionFalse) {
		conditions.False(reason, "%v", err).Set(&view.Status.Conditions, viewv1.ConditionProcessing, view.Generation)
	}
	conditions.Unknown(reason, "The object cannot be read").Set(&view.Status.Conditions, viewv1.ConditionExists, view.Generation)
}
