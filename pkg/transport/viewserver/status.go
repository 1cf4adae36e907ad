package viewserver

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"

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

// ACM's polling server writes to the same views. It sets the result and the
// Processing condition, with no generation, and leaves the Exists condition alone.

// foundAt is the message of a true Exists condition. It records the resource version that this server last saw, for which
// ACM's CRD has no field.
const foundAt = "The cluster has the object at version %s"

// Superseded reports whether another view server has overwritten this server's result with an older resource version.
func Superseded(view *viewv1.ManagedClusterView, version string) bool {
	exists := meta.FindStatusCondition(view.Status.Conditions, viewv1.ConditionExists)
	if exists == nil || exists.ObservedGeneration != view.Generation {
		return false
	}
	var seen string
	if _, err := fmt.Sscanf(exists.Message, foundAt, &seen); err != nil {
		return exists.Status == metav1.ConditionFalse
	}
	order, err := resourceversion.CompareResourceVersion(version, seen)
	return err == nil && order < 0
}

// setByOtherServer reports whether another view server has set the Processing condition to this status. If this server rewrote
// its message, the two would overwrite each other for ever.
func setByOtherServer(view *viewv1.ManagedClusterView, status metav1.ConditionStatus) bool {
	processing := meta.FindStatusCondition(view.Status.Conditions, viewv1.ConditionProcessing)
	return processing != nil && processing.ObservedGeneration == 0 && processing.Status == status
}
