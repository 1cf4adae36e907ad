// Package identity says as whom a workload uses a volume.
package identity

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// RunAs is the identity of a container. What is nil was left to its image or the
// cluster. Records store it.
type RunAs struct {
	User               *int64                 `json:"user,omitempty"`
	Group              *int64                 `json:"group,omitempty"`
	FSGroup            *int64                 `json:"fsGroup,omitempty"`
	SupplementalGroups []int64                `json:"supplementalGroups,omitempty"`
	SELinux            *corev1.SELinuxOptions `json:"seLinux,omitempty"`
}

// Of returns the identity of the pod's container that mounts the claim. Of several
// it takes the first that may write, and an init container only if there is no other.
func Of(pod *corev1.Pod, claimName string) RunAs {
	pod = pod.DeepCopy()
	shared := cmp.Or(pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	container := mounter(pod, claimName)
	own := cmp.Or(container.SecurityContext, &corev1.SecurityContext{})
	runAs := RunAs{
		User:               cmp.Or(own.RunAsUser, shared.RunAsUser),
		Group:              cmp.Or(own.RunAsGroup, shared.RunAsGroup),
		FSGroup:            shared.FSGroup,
		SupplementalGroups: shared.SupplementalGroups,
		SELinux:            cmp.Or(own.SELinuxOptions, shared.SELinuxOptions),
	}
	// Some kubelets report the user that the image chose.
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if status.Name == container.Name && status.User != nil && status.User.Linux != nil {
			runAs.User = cmp.Or(runAs.User, &status.User.Linux.UID)
			runAs.Group = cmp.Or(runAs.Group, &status.User.Linux.GID)
		}
	}
	return runAs
}

func mounter(pod *corev1.Pod, claimName string) corev1.Container {
	volumes := map[string]bool{}
	for _, volume := range pod.Spec.Volumes {
		volumes[volume.Name] = volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == claimName
	}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for _, readOnly := range []bool{false, true} {
			for _, container := range containers {
				if slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool {
					return volumes[mount.Name] && mount.ReadOnly == readOnly
				}) {
					return container
				}
			}
		}
	}
	return corev1.Container{}
}
