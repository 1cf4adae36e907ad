package consistency

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Writes reports whether a container of the pod that has not ended for good may write to the PVC.
func Writes(pod *corev1.Pod, claim string) bool {
	writable := func(name string) bool {
		return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			source := volume.PersistentVolumeClaim
			return volume.Name == name && (source != nil && source.ClaimName == claim && !source.ReadOnly || volume.Ephemeral != nil && pod.Name+"-"+name == claim)
		})
	}
	containers := slices.Clone(pod.Spec.Containers)
	for _, container := range pod.Spec.InitContainers {
		if sidecar := container.RestartPolicy != nil; sidecar || pod.Status.Phase != corev1.PodRunning {
			containers = append(containers, container)
		}
	}
	return slices.ContainsFunc(containers, func(container corev1.Container) bool {
		return slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return !mount.ReadOnly && writable(mount.Name) }) ||
			slices.ContainsFunc(container.VolumeDevices, func(device corev1.VolumeDevice) bool { return writable(device.Name) })
	})
}

// RanSince reports whether the pod has a node, and had not finished by that time.
func RanSince(pod *corev1.Pod, since time.Time) bool {
	if pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
		return pod.Spec.NodeName != ""
	}
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		return status.State.Terminated != nil && !status.State.Terminated.FinishedAt.Time.Before(since.Truncate(time.Second))
	})
}

// WrittenTogether splits volumes into the sets that must be captured at one instant. Two volumes are in
// one set if a pod writes both, or if each is in a set with a third. The volumes keep their order.
func WrittenTogether[V any](volumes []V, writers func(V) []types.NamespacedName) (sets [][]V) {
	written := map[types.NamespacedName][]int{}
	for i, volume := range volumes {
		for _, pod := range writers(volume) {
			written[pod] = append(written[pod], i)
		}
	}
	placed := make([]bool, len(volumes))
	for first := range volumes {
		var members []int
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			if i := queue[0]; !placed[i] {
				placed[i], members = true, append(members, i)
				for _, pod := range writers(volumes[i]) {
					queue = append(queue, written[pod]...)
					delete(written, pod)
				}
			}
		}
		var set []V
		for _, i := range slices.Sorted(slices.Values(members)) {
			set = append(set, volumes[i])
		}
		if len(set) > 0 {
			sets = append(sets, set)
		}
	}
	return sets
}
