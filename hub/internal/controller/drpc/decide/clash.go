package decide

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	dr "github.com/lifeboat-dr/lifeboat/api/ramendr/v1alpha1"
	"github.com/lifeboat-dr/lifeboat/pkg/conditions"
)

// SelectorClash refuses a new DRPlacementControl whose selectors are certain to pick PVCs or objects of another one in the
// same namespace. Overlaps that depend on the PVCs' labels are found by the agents.
func SelectorClash(drpc *dr.DRPlacementControl, namespace string, neighbours []dr.DRPlacementControl) conditions.Condition {
	if drpc.Status.Protection != nil {
		return noWait
	}
	mine := namespacesOf(drpc, namespace)
	for i := range neighbours {
		other := &neighbours[i]
		theirs := namespacesOf(other, "")
		if (other.Namespace == drpc.Namespace && other.Name == drpc.Name) || !cameFirst(other, drpc) ||
			!slices.ContainsFunc(mine, func(name string) bool { return slices.Contains(theirs, name) }) {
			continue
		}
		if overlap(&drpc.Spec.PVCSelector, &other.Spec.PVCSelector) {
			return conditions.Stalled(dr.ReasonPVCConflict, "spec.pvcSelector selects PVCs of DRPlacementControl %q in namespace %s: delete one of the two", other.Name, other.Namespace)
		}
		if drpc.Spec.ProtectsObjects() && objectSelector(drpc).Size() == 0 || other.Spec.ProtectsObjects() && objectSelector(other).Size() == 0 ||
			drpc.Spec.ProtectsObjects() && other.Spec.ProtectsObjects() && overlap(objectSelector(drpc), objectSelector(other)) {
			return conditions.Stalled(dr.ReasonPVCConflict, "it shares objects with DRPlacementControl %q in namespace %s: delete one of the two, "+
				"or tell their objects apart by kubeObjectSelector", other.Name, other.Namespace)
		}
	}
	return noWait
}

// namespacesOf lists an application's namespaces. A GitOps tool may deploy it to the one given.
func namespacesOf(drpc *dr.DRPlacementControl, deployedTo string) []string {
	if len(drpc.Spec.ProtectedNamespaces) > 0 {
		return drpc.Spec.ProtectedNamespaces
	}
	return []string{cmp.Or(deployedTo, drpc.GroupNamespace())}
}

func objectSelector(drpc *dr.DRPlacementControl) *metav1.LabelSelector {
	return cmp.Or(cmp.Or(drpc.Spec.KubeObjectProtection, &dr.KubeObjectProtection{}).KubeObjectSelector, &metav1.LabelSelector{})
}

// overlap reports whether one selector picks all that the other does.
func overlap(a, b *metav1.LabelSelector) bool {
	ofA, validA := requirements(a)
	ofB, validB := requirements(b)
	return validA && validB && (within(ofA, ofB) || within(ofB, ofA))
}

func cameFirst(other, drpc *dr.DRPlacementControl) bool {
	if other.Status.Protection != nil {
		return true
	}
	return other.Status.Phase != dr.PhaseWaitForUser && dr.Older(other, drpc)
}

func requirements(selector *metav1.LabelSelector) (labels.Requirements, bool) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return nil, false
	}
	return parsed.Requirements()
}

func within(few, many labels.Requirements) bool {
	return !slices.ContainsFunc(few, func(r labels.Requirement) bool { return !slices.ContainsFunc(many, r.Equal) })
}
