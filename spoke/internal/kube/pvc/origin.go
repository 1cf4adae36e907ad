// Package pvc gets PVCs their volumes. It chooses storage on this cluster for a PVC that comes from
// another, waits for it to bind, explains why it stays pending, and rebinds a PV to a new PVC.
package pvc

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/lifeboat-dr/lifeboat/pkg/names"
)

// Origin describes the hand-made volume that a PVC's data was read from. It is zero for a provisioned one.
type Origin struct {
	// Volume is the name of the PV.
	Volume   string                `json:"volume,omitempty"`
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// Disk identifies storage that another cluster can reach too, such as an NFS export.
	Disk string `json:"disk,omitempty"`
}

// OriginOf describes the volume that the claim is bound to.
func OriginOf(claim *corev1.PersistentVolumeClaim, pv *corev1.PersistentVolume) Origin {
	if MadeForClaim(pv) {
		return Origin{}
	}
	return Origin{Volume: pv.Name, Selector: claim.Spec.Selector, Disk: diskOf(pv)}
}

// MadeForClaim tells a volume that was provisioned for its claim from one that was there before.
func MadeForClaim(pv *corev1.PersistentVolume) bool {
	return metav1.HasAnnotation(pv.ObjectMeta, volume.AnnDynamicallyProvisioned) && !metav1.HasAnnotation(pv.ObjectMeta, volume.AnnBoundByController)
}

// diskOf is empty for a disk that belongs to one node.
func diskOf(pv *corev1.PersistentVolume) string {
	const length = 32
	export := func(server, dir string) string {
		return names.Derive(length, "nfs", strings.ToLower(strings.TrimSuffix(server, ".")), path.Join("/", dir))
	}
	switch source := pv.Spec.PersistentVolumeSource; {
	case source.NFS != nil:
		return export(source.NFS.Server, source.NFS.Path)
	case source.CSI != nil && source.CSI.VolumeAttributes["server"] != "" && source.CSI.VolumeAttributes["share"] != "":
		// The NFS driver's handles are free text, and say nothing of the export.
		attributes := source.CSI.VolumeAttributes
		return export(attributes["server"], path.Join(attributes["share"], attributes["subDir"], attributes["subdir"]))
	case source.Local != nil, source.HostPath != nil, HostOf(pv) != "":
		return ""
	case source.CSI != nil:
		return names.Derive(length, "csi", source.CSI.Driver, source.CSI.VolumeHandle)
	default:
		encoded, _ := json.Marshal(source) // An API type always encodes.
		return names.Derive(length, "disk", string(encoded))
	}
}

// HostOf is the hostname of the node that the PV lives on, and is empty if it names no single one.
func HostOf(pv *corev1.PersistentVolume) string {
	return confinedTo(pv, func(key string) bool { return key == corev1.LabelHostname })
}

// ZoneOf names the zone that a volume is confined to, or is empty. Drivers have their own keys for it.
func ZoneOf(pv *corev1.PersistentVolume) string {
	return confinedTo(pv, func(key string) bool { return strings.HasSuffix(key, "zone") })
}

// confinedTo returns the only value that the PV's node affinity allows for a label, or is empty.
func confinedTo(pv *corev1.PersistentVolume, isLabel func(key string) bool) string {
	if !hasAffinity(pv) || len(pv.Spec.NodeAffinity.Required.NodeSelectorTerms) != 1 {
		return ""
	}
	for _, on := range pv.Spec.NodeAffinity.Required.NodeSelectorTerms[0].MatchExpressions {
		if isLabel(on.Key) && on.Operator == corev1.NodeSelectorOpIn && len(on.Values) == 1 {
			return on.Values[0]
		}
	}
	return ""
}

func hasAffinity(pv *corev1.PersistentVolume) bool {
	return pv != nil && pv.Spec.NodeAffinity != nil && pv.Spec.NodeAffinity.Required != nil
}

// PerNode reports whether the PV is a different directory on each node, and does not say which node is meant.
func PerNode(pv *corev1.PersistentVolume) bool { return pv.Spec.HostPath != nil && !hasAffinity(pv) }

// WhichNode explains why a PerNode volume can't be read on a cluster with several nodes.
func WhichNode(pv *corev1.PersistentVolume) string {
	return "its PersistentVolume " + pv.Name + " is a hostPath without nodeAffinity, so a mover could read another node's directory: " +
		"give it the nodeAffinity of the node that has the data"
}

// Clones reports whether the class can provision a volume from a snapshot of the PV. The class may be nil.
func Clones(class *storagev1.StorageClass, pv *corev1.PersistentVolume) bool {
	return class != nil && pv.Spec.CSI != nil && class.Provisioner == pv.Spec.CSI.Driver
}

// NodeBound reports whether a PV lives on one node, rather than in a zone or anywhere.
func NodeBound(pv *corev1.PersistentVolume) bool {
	return hasAffinity(pv) && slices.ContainsFunc(pv.Spec.NodeAffinity.Required.NodeSelectorTerms, func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchFields) > 0 || slices.ContainsFunc(term.MatchExpressions, func(on corev1.NodeSelectorRequirement) bool {
			name := path.Base(on.Key)
			return name == "hostname" || strings.HasPrefix(name, "node")
		})
	})
}
