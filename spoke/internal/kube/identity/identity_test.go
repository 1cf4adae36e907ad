package identity_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/lifeboat-dr/lifeboat/spoke/internal/kube/identity"
)

func mounting(volume string, user int64, readOnly bool) corev1.Container {
	return corev1.Container{
		SecurityContext: &corev1.SecurityContext{RunAsUser: &user},
		VolumeMounts:    []corev1.VolumeMount{{Name: volume, ReadOnly: readOnly}},
	}
}

func podOf(containers ...corev1.Container) *corev1.Pod {
	return &corev1.Pod{Spec: corev1.PodSpec{Containers: containers, Volumes: []corev1.Volume{
		{Name: "scratch"},
		{Name: "store", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}},
	}}}
}

func TestTheContainerThatWritesTheClaimOverridesItsPod(t *testing.T) {
	pod := podOf(mounting("scratch", 1, false), mounting("store", 2, true), mounting("store", 3, false))
	pod.Spec.InitContainers = []corev1.Container{mounting("store", 4, false), mounting("store", 0, true)}
	pod.Spec.SecurityContext = &corev1.PodSecurityContext{
		RunAsUser: new(int64(7)), RunAsGroup: new(int64(8)), FSGroup: new(int64(9)), SupplementalGroups: []int64{10},
		SELinuxOptions: &corev1.SELinuxOptions{Level: "s0:c1,c2"},
	}
	NewWithT(t).Expect(identity.Of(pod, "data", anywhere)).To(Equal(identity.RunAs{
		User: new(int64(3)), Group: new(int64(8)), FSGroup: new(int64(9)), SupplementalGroups: []int64{10},
		SELinux: &corev1.SELinuxOptions{Level: "s0:c1,c2"},
	}))
}

func TestAnInitContainerThatWritesAsRootCounts(t *testing.T) {
	g := NewWithT(t)
	pod := podOf(mounting("store", 1001, false))
	pod.Spec.InitContainers = []corev1.Container{mounting("store", 0, false)}
	g.Expect(identity.Of(pod, "data", anywhere).Root).To(BeTrue())
	pod.Spec.InitContainers[0].SecurityContext.Capabilities = &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"CHOWN"}}
	g.Expect(identity.Of(pod, "data", anywhere)).To(Equal(identity.RunAs{User: new(int64(1001))}), "it could not read the files that it gives away")
}

func TestTheImagesUserIsKnownOnlyIfTheKubeletReportsIt(t *testing.T) {
	g := NewWithT(t)
	pod := podOf(corev1.Container{Name: "db", VolumeMounts: []corev1.VolumeMount{{Name: "store"}}})
	g.Expect(identity.Of(pod, "data", anywhere)).To(Equal(identity.RunAs{Root: true}))
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "db", User: &corev1.ContainerUser{Linux: &corev1.LinuxContainerUser{UID: 999, GID: 998}}}}
	g.Expect(identity.Of(pod, "data", anywhere)).To(Equal(identity.RunAs{User: new(int64(999)), Group: new(int64(998))}))
}
