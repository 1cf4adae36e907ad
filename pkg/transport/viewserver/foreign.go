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

// foundAt is the message of a true Exists condition. ACM's CRD has no other
// place in which to keep the version that this server last saw.
const foundAt = "The cluster has the object at version %s"

// Superseded reports whether another server has put a result, of the given
// resource version, in the place of something newer that this one had seen.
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

// otherSays reports whether the Processing condition is another server's and has
// this status. Rewording it would start a duel of writes.
func otherSays(view *viewv1.ManagedClusterView, status metav1.ConditionStatus) bool {
	processing := meta.FindStatusCondition(view.Status.Conditions, viewv1.ConditionProcessing)
	return processing != nil && processing.ObservedGeneration == 0 && processing.Status == status
}
