package decide

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/namespacelabels"
	"github.com/lifeboat-dr/lifeboat/spoke/internal/storage/recoverypoint"
)

// Labels are those that a point has of the group's own namespace. The hub creates that one bare, to put the group in it.
type Labels struct {
	Namespace *corev1.Namespace
	Recorded  map[string]string
}

// labelsIn is nil unless the point has the group's own namespace.
func (o Observed) labelsIn(point *recoverypoint.Record) *Labels {
	if point.Objects == nil {
		return nil
	}
	here := slices.IndexFunc(o.Namespaces.Active, func(namespace corev1.Namespace) bool { return namespace.Name == o.Group.Namespace })
	recorded := slices.IndexFunc(point.Objects.Namespaces, func(namespace metav1.ObjectMeta) bool { return namespace.Name == o.Group.Namespace })
	if here < 0 || recorded < 0 {
		return nil
	}
	return &Labels{&o.Namespaces.Active[here], point.Objects.Namespaces[recorded].Labels}
}

// withheldLabels names the labels that a promotion would not give the namespace.
func (o Observed) withheldLabels(point *recoverypoint.Record) string {
	labels := o.labelsIn(point)
	if labels == nil {
		return ""
	}
	_, withheld := namespacelabels.Missing(labels.Namespace, labels.Recorded)
	if len(withheld) == 0 {
		return ""
	}
	return fmt.Sprintf("namespace %s lacks labels that only an administrator may set there: %s", labels.Namespace.Name, strings.Join(withheld[:min(len(withheld), maxNotes)], ", "))
}
