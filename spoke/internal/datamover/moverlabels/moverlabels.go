// Package moverlabels has the labels and annotations of the objects that the data mover creates,
// so that other packages can recognize those objects without importing the mover.
package moverlabels

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// OwnerLabel is on every object that the mover creates. Its value is derived from the job's owner.
	OwnerLabel = "lifeboat.io/mover"
	// NamespaceLabel names the application's namespace, on objects that are created for it in another.
	NamespaceLabel = "lifeboat.io/for-namespace"
	// AliasAnnotation marks an alias: a temporary second PV for the same disk, through which a
	// pod in the agent's namespace mounts an application's volume. It names the original PV.
	AliasAnnotation = "lifeboat.io/alias-of"
	// ClaimAnnotation on a mover pod names the application's PVC that it mounts through an alias.
	ClaimAnnotation = "lifeboat.io/for-claim"
	// GroupLabelPrefix begins the label by which a VolumeGroupSnapshot selects a PVC. The rest is that snapshot's name.
	GroupLabelPrefix = "group-snapshot.lifeboat.io/"
)

// NamespaceOf returns the application's namespace that an object belongs to.
func NamespaceOf(object metav1.Object) string {
	if namespace := object.GetLabels()[NamespaceLabel]; namespace != "" {
		return namespace
	}
	return object.GetNamespace()
}

// MountsAlias reports whether the pod is a mover that mounts the PVC's volume through an alias.
func MountsAlias(pod *corev1.Pod, claim types.NamespacedName) bool {
	return pod.Labels[NamespaceLabel] == claim.Namespace && pod.Annotations[ClaimAnnotation] == claim.Name
}
