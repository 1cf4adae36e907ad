package coverage

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// nodePaths belong to the node's system, and hold nothing of an application's even if they are mounted writable.
var nodePaths = []string{"/dev", "/proc", "/sys", "/run", "/var/run", "/etc/localtime", "/etc/timezone", "/usr/share/zoneinfo", "/lib/modules"}

// HasInlineData reports whether a pod can keep data in a volume without a PVC.
func HasInlineData(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return inlineData(&pod.Spec, volume) != "" })
}

// inlineData returns the type of a volume without a PVC in which the pod can keep data that outlives it, or "".
func inlineData(pod *corev1.PodSpec, volume corev1.Volume) string {
	source, readOnly := inlineSource(volume.VolumeSource)
	if readOnly || !writes(pod, volume.Name) {
		return ""
	}
	return source
}

func inlineSource(v corev1.VolumeSource) (source string, readOnly bool) {
	switch {
	case v.HostPath != nil && !ofNode(v.HostPath):
		return "hostPath", false
	case v.NFS != nil:
		return "nfs", v.NFS.ReadOnly
	case v.CSI != nil:
		return "csi", ptr.Deref(v.CSI.ReadOnly, false)
	case v.ISCSI != nil:
		return "iscsi", v.ISCSI.ReadOnly
	case v.FC != nil:
		return "fc", v.FC.ReadOnly
	case v.RBD != nil:
		return "rbd", v.RBD.ReadOnly
	case v.CephFS != nil:
		return "cephfs", v.CephFS.ReadOnly
	case v.Glusterfs != nil:
		return "glusterfs", v.Glusterfs.ReadOnly
	case v.FlexVolume != nil:
		return "flexVolume", v.FlexVolume.ReadOnly
	case v.Cinder != nil:
		return "cinder", v.Cinder.ReadOnly
	case v.AWSElasticBlockStore != nil:
		return "awsElasticBlockStore", v.AWSElasticBlockStore.ReadOnly
	case v.GCEPersistentDisk != nil:
		return "gcePersistentDisk", v.GCEPersistentDisk.ReadOnly
	case v.AzureFile != nil:
		return "azureFile", v.AzureFile.ReadOnly
	case v.AzureDisk != nil:
		return "azureDisk", ptr.Deref(v.AzureDisk.ReadOnly, false)
	case v.PortworxVolume != nil:
		return "portworxVolume", v.PortworxVolume.ReadOnly
	case v.VsphereVolume != nil:
		return "vsphereVolume", false
	case v.Flocker != nil, v.Quobyte != nil, v.ScaleIO != nil, v.StorageOS != nil, v.PhotonPersistentDisk != nil:
		return "in-tree", false
	default:
		return "", false
	}
}

// ofNode reports whether a hostPath is a socket, a device or a part of the node's system.
func ofNode(source *corev1.HostPathVolumeSource) bool {
	switch ptr.Deref(source.Type, corev1.HostPathUnset) {
	case corev1.HostPathSocket, corev1.HostPathCharDev, corev1.HostPathBlockDev:
		return true
	}
	clean := path.Clean(source.Path)
	if strings.HasPrefix(clean, "/run/media/") {
		return false // Disks are mounted there.
	}
	return path.Ext(clean) == ".sock" || slices.ContainsFunc(nodePaths, func(dir string) bool { return strings.HasPrefix(clean+"/", dir+"/") })
}

func writes(pod *corev1.PodSpec, volume string) bool {
	return slices.ContainsFunc(slices.Concat(pod.InitContainers, pod.Containers), func(c corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume && !m.ReadOnly }) ||
			slices.ContainsFunc(c.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.Name == volume })
	})
}
