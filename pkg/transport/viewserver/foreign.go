package viewserver

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	viewv1 "github.com/lifeboat-dr/lifeboat/api/view/v1beta1"
)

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
