package coverage

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	lifeboatv1 "github.com/lifeboat-dr/lifeboat/api/lifeboat/v1alpha1"
)

// VolumesExcludesAnnotation is Velero's list of a pod's volumes that are not to be copied.
const VolumesExcludesAnnotation = "backup.velero.io/backup-volumes-excludes"

func optedOutVolumes(object *metav1.ObjectMeta) []string {
	return strings.Fields(strings.ReplaceAll(object.Annotations[VolumesExcludesAnnotation], ",", " "))
}

// OptedOut reports whether the PVC is mounted, and each workload that mounts it lists it in VolumesExcludesAnnotation.
// A single one that does not is taken to need the data. workloads are all of the PVC's namespace.
func OptedOut(workloads []Workload, claim *corev1.PersistentVolumeClaim) (optedOut bool) {
	if lifeboatv1.Included(claim) {
		return false
	}
	for _, w := range workloads {
		if w.Uses(claim) {
			if optedOut = w.optsOut(func(p pod) []string { return p.volumesOf(claim) }); !optedOut {
				return false
			}
		}
	}
	return optedOut
}

// optsOut reports whether every pod that has some of the volumes lists them all. The templates count only while there is no such pod.
func (w Workload) optsOut(volumes func(pod) []string) bool {
	running := slices.ContainsFunc(w.pods, func(p pod) bool { return !p.template && len(volumes(p)) > 0 })
	return !slices.ContainsFunc(w.pods, func(p pod) bool {
		return p.template != running && slices.ContainsFunc(volumes(p), func(name string) bool { return !slices.Contains(p.optedOut, name) })
	})
}

func (w Workload) optsOutInline(name string) bool {
	return w.optsOut(func(p pod) []string {
		if slices.ContainsFunc(p.spec.Volumes, func(v corev1.Volume) bool { return v.Name == name }) {
			return []string{name}
		}
		return nil
	})
}

// OptedOutInline names the volumes without a PVC that would be faults, but for VolumesExcludesAnnotation.
func OptedOutInline(workloads []Workload) (names []string) {
	for _, w := range workloads {
		for _, p := range w.pods {
			for _, volume := range p.spec.Volumes {
				if source := inlineData(p.spec, volume); source != "" && w.optsOutInline(volume.Name) {
					names = append(names, Fault{Workload: w.String(), Volume: volume.Name, Source: source}.String())
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// DescribeOptedOut says that the named volumes are left out for VolumesExcludesAnnotation.
func DescribeOptedOut(names []string) string {
	return "the data in " + Enumerate(names) + " is left out for the annotation " + VolumesExcludesAnnotation
}
